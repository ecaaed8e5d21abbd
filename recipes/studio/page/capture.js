// Runs on the audio thread, and hands on the microphone's raw samples about 25 times a second.

class Capture extends AudioWorkletProcessor {
  block = new Float32Array(128 * Math.ceil(sampleRate / 25 / 128));
  filled = 0;

  /** @param {Float32Array[][]} inputs */
  process(inputs) {
    for (const sample of inputs[0]?.[0] ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
