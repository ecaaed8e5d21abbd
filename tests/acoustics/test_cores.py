from acoustics.corpora.corpus import read_corpus
from acoustics.recognition import api
from phonetrack.settings import assignments
from phonetrack.workers import using
from tests.toy import QUICK


def test_training_gives_the_same_weights_with_any_number_of_jobs(toy, tmp_path):
    corpus = read_corpus(toy / "table.csv", toy / "lexicon.txt")
    for jobs in (1, 16):
        with using(jobs=jobs):
            model = api.train(corpus, changes=assignments([*QUICK, "train.epochs=2", "train.batch=48"]))
        model.save(tmp_path / str(jobs))
    assert (tmp_path / "1/weights.safetensors").read_bytes() == (tmp_path / "16/weights.safetensors").read_bytes()
