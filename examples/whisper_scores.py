"""Another recogniser in our place: Whisper scores every word of a corpus for each of its recordings.

    python whisper_scores.py CORPUS scores.csv
    phonetrack import scores scores.csv CORPUS --out whisper
    phonetrack run commands --cache whisper/posteriors.h5 --out runs/whisper

A word's score is the log probability of its tokens. It needs `pip install '.[pretrained]'`, and downloads the model.
"""

import csv
import sys
from pathlib import Path

import torch
import transformers

from acoustics.audio import resampled
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import Audio, read_entry

RATE = 16000
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


@torch.no_grad()
def write_scores(corpus: str, out: str, name: str = "openai/whisper-tiny") -> None:
    processor = transformers.AutoProcessor.from_pretrained(name)
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype=torch.float32).eval()
    listing, tokenizer = list_corpus(Path(corpus)), processor.tokenizer
    words = sorted(set(listing.words))
    # Whisper writes a lone word as a sentence.
    texts = [tokenizer.encode(f" {word.capitalize()}.", add_special_tokens=False) for word in words]
    prompt = tokenizer.convert_tokens_to_ids(PROMPT)
    tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(prompt + text) for text in texts], batch_first=True)
    scored = torch.arange(tokens.shape[1] - len(prompt)) < torch.tensor([[len(text)] for text in texts])
    with Path(out).open("x", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["recording", "word", "score"])
        for entry in listing.entries:
            if isinstance(audio := read_entry(entry), Audio):
                inputs = processor(resampled(audio.samples, audio.rate, RATE), sampling_rate=RATE, return_tensors="pt")
                encoded = model.model.encoder(inputs.input_features)[0].expand(len(words), -1, -1)
                logits = model(encoder_outputs=(encoded,), decoder_input_ids=tokens[:, :-1]).logits
                logs = logits[:, len(prompt) - 1 :].log_softmax(dim=2).gather(2, tokens[:, len(prompt) :, None])[..., 0]
                table.writerows(zip([entry.id] * len(words), words, (logs * scored).sum(dim=1).tolist(), strict=True))


if __name__ == "__main__":
    write_scores(*sys.argv[1:])
