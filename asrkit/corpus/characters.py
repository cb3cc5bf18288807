"""The characters that no reader can see."""

import re

# Characters that print as nothing: controls, soft hyphens, zero-width spaces, marks of direction and glyph selectors.
_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_COLOUR_CODE = r"\x1b\[[\d;]*[mK]"
_ARABIC = "\u0600-\u08ff\ufb50-\ufdff\ufe70-\ufefc"
_INDIC = "\u0900-\u0dff\u0f00-\u109f\u1780-\u18af\ua800-\uabff"
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}\u200c\u200d]")
# Joiners are spelling after an Indic letter, and within a word in Arabic script. Elsewhere they change nothing.
_IDLE_JOINER = f"(?<![{_ARABIC}{_INDIC}])[\u200c\u200d]|(?<=[{_ARABIC}])\u200c(?![\u200c\u200d]*[{_ARABIC}])"


def visible(text: str) -> str:
    """``text`` without them."""
    if not _ANY_INVISIBLE.search(text):
        return text
    return re.sub(_IDLE_JOINER, "", re.sub(f"{_COLOUR_CODE}|[{_INVISIBLE}]", "", text))
