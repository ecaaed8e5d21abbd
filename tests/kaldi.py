"""Driving the real Kaldi programs, for tests and benchmarks. conda-forge's build has no recipe scripts."""

import math
import shutil
import subprocess

PRESENT = shutil.which("gmm-init-mono") is not None
REALIGN = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
GAUSSIANS = 1000
FEATURES = "'ark,s,cs:apply-cmvn --utt2spk=ark:utt2spk ark:cmvn.ark scp:feats.JOB.scp ark:- | add-deltas ark:- ark:- |'"


def shell(folder, command, jobs=1):
    """Run a command once for each job, side by side, with JOB replaced by its number. Returns the first's output."""
    running = [
        subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", f"({command.replace('JOB', str(job))}) 2> log.{job}"],
            cwd=folder,
            stdout=subprocess.PIPE,
            text=True,
        )
        for job in range(jobs)
    ]
    outputs = [process.communicate()[0] for process in running]
    for job, process in enumerate(running):
        assert process.returncode == 0, (folder / f"log.{job}").read_text()[-3000:]
    return outputs[0]


def write_features(data, jobs):
    """MFCCs and speaker statistics for a data directory with wav.scp, text and utt2spk."""
    lines = (data / "wav.scp").read_text().splitlines(keepends=True)
    for job in range(jobs):
        (data / f"wav.{job}.scp").write_text("".join(lines[job::jobs]))
    speakers = {}
    for line in (data / "utt2spk").read_text().splitlines():
        speakers.setdefault(line.split()[1], []).append(line.split()[0])
    (data / "speakers").write_text("".join(f"{name} {' '.join(own)}\n" for name, own in speakers.items()))
    compress = "copy-feats --compress=true ark:- ark,scp:mfcc.JOB.ark,feats.JOB.scp"
    shell(data, f"compute-mfcc-feats --use-energy=false scp:wav.JOB.scp ark:- | {compress}", jobs)
    shell(
        data, "LC_ALL=C sort feats.*.scp > all.scp; compute-cmvn-stats --spk2utt=ark:speakers scp:all.scp ark:cmvn.ark"
    )


def write_language(data, lexicon):
    """phones.txt, words.txt, a topology of three states a phone, and a lexicon FST with optional silence."""
    phones, words = ({name: n for n, name in enumerate(["<eps>", *each])} for each in (lexicon.phones, lexicon.words))
    for name, table in (("phones.txt", phones), ("words.txt", words)):
        (data / name).write_text("".join(f"{symbol} {number}\n" for symbol, number in table.items()))
    states = "".join(
        f"<State> {k} <PdfClass> {k} <Transition> {k} 0.75 <Transition> {k + 1} 0.25 </State>\n" for k in range(3)
    )
    numbers = " ".join(map(str, range(1, len(phones))))
    entry = f"<TopologyEntry>\n<ForPhones> {numbers} </ForPhones>\n{states}<State> 3 </State>\n</TopologyEntry>"
    (data / "topo").write_text(f"<Topology>\n{entry}\n</Topology>\n")
    half, fresh = math.log(2), 3
    arcs = [f"0 1 0 0 {half}", f"0 2 0 0 {half}", "2 1 1 0"]
    for word, variants in lexicon.entries.items():
        for *leading, last in variants:
            state, output = 1, words[word]
            for phone in leading:
                arcs.append(f"{state} {fresh} {phones[phone]} {output}")
                state, output, fresh = fresh, 0, fresh + 1
            arcs += [f"{state} {end} {phones[last]} {output} {half}" for end in (1, 2)]
    (data / "L.txt").write_text("\n".join([*arcs, "1"]) + "\n")
    shell(data, "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst")
    return words


def train_monophones(data, lexicon, jobs, iterations):
    """Leaves final.mdl, tree and ali.JOB in the data directory."""
    words = write_language(data, lexicon)
    texts = [line.split() for line in (data / "text").read_text().splitlines()]
    for job in range(jobs):
        (data / f"text.{job}").write_text("".join(f"{name} {words[word]}\n" for name, word in texts[job::jobs]))
    sample = FEATURES.replace("JOB", "0").replace("|'", "| subset-feats --n=10 ark:- ark:- |'")
    shell(data, f"gmm-init-mono --train-feats={sample} topo 39 final.mdl tree")
    shell(data, "compile-train-graphs tree final.mdl L.fst ark:text.JOB ark:graphs.JOB", jobs)
    shell(data, f"align-equal-compiled ark:graphs.JOB {FEATURES} ark:ali.JOB", jobs)
    for iteration in range(iterations):
        if iteration in REALIGN:
            options = "--transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1 --retry-beam=40"
            beam = 6 if iteration == 1 else 10
            shell(
                data,
                f"gmm-align-compiled {options} --beam={beam} final.mdl ark:graphs.JOB {FEATURES} ark:ali.JOB",
                jobs,
            )
        shell(data, f"gmm-acc-stats-ali final.mdl {FEATURES} ark:ali.JOB acc.JOB", jobs)
        size = lexicon.states + (GAUSSIANS - lexicon.states) * min(max(iteration - 1, 0), 30) // 30
        shell(
            data,
            f"gmm-est --mix-up={size} --power=0.25 final.mdl 'gmm-sum-accs - acc.*|' next.mdl && mv next.mdl final.mdl",
        )


def decode(data, system, jobs=1, beams="--beam=100 --lattice-beam=60"):
    """Recognise a directory that has features. Leaves lattices.JOB, nbest and costs in it."""
    words = [line.split()[1] for line in (system / "words.txt").read_text().splitlines()[1:]]
    (data / "G.txt").write_text("".join(f"0 1 {word} {word}\n" for word in words) + "1\n")
    model = system / "final.mdl"
    graph = f"compile-train-graphs-fsts {system}/tree {model} {system}/L.fst ark:- ark,t:-"
    shell(data, f"(echo any; cat G.txt; echo) | {graph} | sed 1d | fstcompile > HCLG.fst")
    shell(data, f"gmm-latgen-faster {beams} {model} HCLG.fst {FEATURES} ark:lattices.JOB", jobs)
    linear = "nbest-to-linear ark:- ark:/dev/null ark,t:nbest ark:/dev/null ark,t:costs"
    shell(data, f"lattice-to-nbest --n=3 --acoustic-scale=0.1 'ark:cat lattices.*|' ark:- | {linear}")


def write_posteriors(data, system):
    """After `decode` with one job. Leaves likelihoods.ark and posteriors.ark."""
    model = system / "final.mdl"
    shell(data, f"gmm-compute-likes {model} {FEATURES} ark:likelihoods.ark")
    posteriors = "lattice-to-post --acoustic-scale=0.1 ark:lattices.0 ark:-"
    shell(data, f"{posteriors} | post-to-pdf-post {model} ark:- ark:posteriors.ark")
