"""The times, phones and states of speech whose words are known."""

from asrkit.alignment.files import ctm_text, srt_text, write_textgrids
from asrkit.alignment.forced import Aligner, FrameLabels
from asrkit.alignment.segmentation import Segmentation, Stretch
from asrkit.alignment.timing import Span, Timing

__all__ = [
    "Aligner",
    "FrameLabels",
    "Segmentation",
    "Span",
    "Stretch",
    "Timing",
    "ctm_text",
    "srt_text",
    "write_textgrids",
]
