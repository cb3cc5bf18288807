import graphlib

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """A package's ``__init__`` counts as a module, and so do imports inside functions and for type checking."""
    graph = grimp.build_graph("asrkit", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)
