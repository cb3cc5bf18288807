from .errors import AsrkitError as AsrkitError
