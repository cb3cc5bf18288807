import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from asrkit.runtime.jit import kernel

@kernel
def doubled(values):
    result = np.empty(len(values))
    for index in range(len(values)):
        result[index] = 2 * values[index]
    return result

print(doubled(np.arange(3.0)).tolist(), "numba.np.random.generator_core" in sys.modules)
print(doubled(np.arange(3)).tolist() if sys.argv[1:] else "")
"""


def test_a_compiled_kernel_loads_without_the_compiler_and_can_still_be_compiled_for_other_types(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    first, second = (
        subprocess.check_output([sys.executable, tmp_path / "script.py", *more], text=True) for more in ([], ["ints"])
    )
    assert first == "[0.0, 2.0, 4.0] True\n\n"
    assert second == "[0.0, 2.0, 4.0] False\n[0.0, 2.0, 4.0]\n"
