import wsibench


def test_it_conforms():
    wsibench.check("bag_of_words")
