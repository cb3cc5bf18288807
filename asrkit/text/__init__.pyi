from .chains import normaliser as normaliser
from .chains import parse_steps as parse_steps
from .step import TextStep as TextStep
