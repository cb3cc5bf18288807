"""The times of words whose transcript is known."""

from asrkit.alignment.timing import Span, Timing, ctm_text, write_textgrids

__all__ = ["Span", "Timing", "ctm_text", "write_textgrids"]
