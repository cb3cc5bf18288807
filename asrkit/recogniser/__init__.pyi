from .building import train as train
from .recogniser import Recogniser as Recogniser
from .recogniser import Recognition as Recognition
from .recogniser import load as load
from .settings import Settings as Settings
