import asrkit


def test_a_network_learns_the_digits_and_its_file_decodes_alike(digits, tmp_path):
    recogniser = asrkit.train(digits.train, acoustic="tdnn(layers=2, width=64, epochs=12)", jobs=1)
    words = recogniser.decode(digits.test)
    assert asrkit.score(digits.test, words).error_rate < 0.2
    recogniser.save(tmp_path / "model")
    assert asrkit.load(tmp_path / "model").decode(digits.test) == words
