import wave


def word_errors(said, heard):
    """The edit distance between two lists of words."""
    row = list(range(len(heard) + 1))
    for i, word in enumerate(said, 1):
        above, row = row, [i]
        for j, guess in enumerate(heard):
            row.append(min(above[j] + (word != guess), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def test_word_errors():
    assert word_errors(list("kitten"), list("sitting")) == 3
    assert word_errors(["a", "b"], []) == 2


def test_it_decodes_a_third_novel_with_the_trigram(client, data, arpa):
    decoder = client("pocketsphinx").Decoder(lm=str(arpa), samprate=16000)
    words = errors = 0
    for clip in sorted((data / "speech").glob("*.wav")):
        with wave.open(str(clip)) as sound:
            decoder.start_utt()
            decoder.process_raw(sound.readframes(sound.getnframes()), full_utt=True)
            decoder.end_utt()
        said = clip.with_suffix(".txt").read_text().split()
        words += len(said)
        errors += word_errors(said, decoder.hyp().hypstr.split())
    assert words == 71
    assert errors <= 13  # Its own general model makes 20.
