import logging

from asrkit.cli.terminal import reporting


def test_a_repeated_warning_is_printed_once_and_progress_each_time(capsys):
    with reporting():
        for _ in range(2):
            logging.getLogger("asrkit.any").warning("odd")
            logging.getLogger("asrkit.any").info("step")
    assert capsys.readouterr().err.splitlines() == ["asrkit: warning: odd", "step", "step"]
