// Random weights in each scheme, with their values as docs/formats.md defines them.
import type { WeightsArrays } from "anygemm";
import { encode, integers, view, type Matrix } from "./reference.ts";

export const N = 21,
  K = 256;
const GROUP = 32,
  GROUPS = K / GROUP;

export interface Sample {
  arrays: WeightsArrays;
  w: Matrix;
}

const bytes = (length: number) => Uint8Array.from(integers(length, length, 0, 255));
const nibble = (byte: number, high: number) => (byte >> (4 * high)) & 15;
const signed = (byte: number) => (byte << 24) >> 24;
const scales = integers(7, N * GROUPS, -2, 0).map((exponent) => 2 ** exponent);
const nibbles = bytes((N * K) / 2),
  wide = bytes(N * K),
  zeros = bytes((N * GROUPS) / 2);
const code = (n: number, k: number, evenIsHigh = 0) =>
  nibble(view(nibbles, K / 2)(n, k >> 1), (k & 1) ^ evenIsHigh);
const blockScale = (n: number, k: number) => view(scales, GROUPS)(n, Math.floor(k / GROUP));
const channelScale = view(scales, 1, 0);
const size = { n: N, k: K };

/** `fixed` sets bytes of each block that must not be random, such as its floats. */
function gguf(
  scheme: WeightsArrays["scheme"],
  length: number,
  blockBytes: number,
  fixed: (offset: number, random: number) => number,
  decode: (byte: (offset: number) => number, i: number) => number,
): Sample {
  const values = bytes(((N * K) / length) * blockBytes).map((byte, i) =>
    fixed(i % blockBytes, byte),
  );
  const start = (n: number, k: number) => Math.floor((n * K + k) / length) * blockBytes;
  return {
    arrays: { ...size, scheme, values },
    w: (n, k) => decode((offset) => values[start(n, k) + offset] ?? NaN, k % length),
  };
}

/** Puts the f16 0.25 at each of these offsets. */
const quarters =
  (...starts: number[]) =>
  (offset: number, random: number) =>
    starts.includes(offset) ? 0 : starts.includes(offset - 1) ? 0x34 : random;

const kQuant = (fifthBits: 0 | 1) => (byte: (offset: number) => number, i: number) => {
  const j = i >> 5;
  const sixBits = (half: number) =>
    j < 4
      ? byte(4 + 4 * half + j) & 63
      : nibble(byte(8 + j), half) + 16 * (byte(4 * half + j) >> 6);
  const low = nibble(byte(16 + 32 * fifthBits + (j >> 1) * 32 + (i % 32)), j & 1);
  return (sixBits(0) * (low + 16 * ((byte(16 + (i % 32)) >> j) & fifthBits)) - sixBits(1)) / 4;
};

export const SAMPLES: Sample[] = [
  {
    arrays: {
      ...size,
      scheme: "q4gsw",
      groupSize: GROUP,
      values: nibbles,
      scales: encode("f16", scales),
    },
    w: (n, k) => (code(n, k) - 8) * view(scales, 1, N)(n, Math.floor(k / GROUP)),
  },
  {
    arrays: {
      ...size,
      scheme: "q8csw",
      values: new Int8Array(wide.buffer),
      scales: encode("f32", scales.slice(0, N)),
    },
    w: (n, k) => signed(view(wide, K)(n, k)) * channelScale(n, k),
  },
  {
    arrays: {
      ...size,
      scheme: "qcs4w",
      values: nibbles,
      scales: { data: encode("bf16", scales.slice(0, N)), type: "bf16" },
    },
    w: (n, k) => (code(n, k, 1) - 8) * channelScale(n, k),
  },
  {
    arrays: {
      ...size,
      scheme: "nbits4",
      groupSize: GROUP,
      values: nibbles,
      scales: encode("f32", scales),
      zeroPoints: zeros,
    },
    w: (n, k) =>
      (code(n, k) - nibble(view(zeros, GROUPS / 2)(n, k >> 6), (k >> 5) & 1)) * blockScale(n, k),
  },
  {
    arrays: {
      ...size,
      scheme: "nbits8",
      groupSize: GROUP,
      values: wide,
      scales: encode("f16", scales),
    },
    w: (n, k) => (view(wide, K)(n, k) - 128) * blockScale(n, k),
  },
  gguf("q4_0", 32, 18, quarters(0), (byte, i) => (nibble(byte(2 + (i % 16)), i >> 4) - 8) / 4),
  gguf("q8_0", 32, 34, quarters(0), (byte, i) => signed(byte(2 + i)) / 4),
  gguf("q4_k", 256, 144, quarters(0, 2), kQuant(0)),
  gguf("q5_k", 256, 176, quarters(0, 2), kQuant(1)),
  gguf(
    "q6_k",
    256,
    210,
    // Scales of 7 bits keep each weight exact in f16.
    (offset, random) => quarters(208)(offset, offset >= 192 ? signed(random) >> 1 : random),
    (byte, i) => {
      const [half, quarter, lane] = [i >> 7, (i >> 5) & 3, i % 32];
      const low = nibble(byte(64 * half + 32 * (quarter & 1) + lane), quarter >> 1);
      const high = (byte(128 + 32 * half + lane) >> (2 * quarter)) & 3;
      return (signed(byte(192 + (i >> 4))) * (low + 16 * high - 32)) / 4;
    },
  ),
  gguf(
    "mxfp4",
    32,
    17,
    (offset, random) => (offset === 0 ? 126 + (random % 3) : random),
    (byte, i) => {
      const bits = nibble(byte(1 + (i % 16)), i >> 4);
      return (
        (bits < 8 ? 1 : -1) * ([0, 0.5, 1, 1.5, 2, 3, 4, 6][bits & 7] ?? NaN) * 2 ** (byte(0) - 127)
      );
    },
  ),
];
