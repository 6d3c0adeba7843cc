from titles import shelf_mark


def test_one_word():
    assert shelf_mark("emma") == "E"


def test_more_words():
    assert shelf_mark("bleak house") == "BH"
    assert shelf_mark("war and peace") == "WAP"
    assert shelf_mark("a room with a view") == "ARWAV"
