//! π16-Cipher written from its equations, sharing nothing with the descriptions or the programs.

pub type Chunk = [u16; 4];

const ROUND_CONSTANTS: [[Chunk; 2]; 4] = [
    [[0xb4b2, 0xb1ac, 0xaaa9, 0xa6a5], [0xa39c, 0x9a99, 0x9695, 0x938e]],
    [[0x8d8b, 0x8778, 0x7472, 0x716c], [0x6a69, 0x6665, 0x635c, 0x5a59]],
    [[0x5655, 0x534e, 0x4d4b, 0x473c], [0x3a39, 0x3635, 0x332e, 0x2d2b]],
    [[0x271e, 0x1d1b, 0x170f, 0xf0e8], [0xe4e2, 0xe1d8, 0xd4d2, 0xd1cc]],
];

pub fn chunks(bytes: &[u8]) -> Vec<Chunk> {
    let word = |chunk: &[u8], i: usize| u16::from_le_bytes([chunk[2 * i], chunk[2 * i + 1]]);
    bytes.chunks(8).map(|chunk| std::array::from_fn(|i| word(chunk, i))).collect()
}

pub fn bytes_of(chunks: &[Chunk]) -> Vec<u8> {
    chunks.iter().flatten().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn star([x0, x1, x2, x3]: Chunk, [y0, y1, y2, y3]: Chunk) -> Chunk {
    let mix = |terms: Chunk, bits| terms.into_iter().fold(0, u16::wrapping_add).rotate_left(bits);
    let (a0, b0) = (mix([0xf0e8, x0, x1, x2], 1), mix([0xd1cc, y0, y2, y3], 2));
    let (a1, b1) = (mix([0xe4e2, x0, x1, x3], 4), mix([0xcac9, y1, y2, y3], 5));
    let (a2, b2) = (mix([0xe1d8, x0, x2, x3], 9), mix([0xc6c5, y0, y1, y2], 7));
    let (a3, b3) = (mix([0xd4d2, x1, x2, x3], 11), mix([0xc3b8, y0, y1, y3], 13));
    [
        (a0 ^ a1 ^ a2).wrapping_add(b0 ^ b2 ^ b3),
        (a1 ^ a2 ^ a3).wrapping_add(b0 ^ b1 ^ b3),
        (a0 ^ a2 ^ a3).wrapping_add(b0 ^ b1 ^ b2),
        (a0 ^ a1 ^ a3).wrapping_add(b1 ^ b2 ^ b3),
    ]
}

/// The state after the round's forward pass, and after all of it. Rounds count from 0.
pub fn round(state: &[u8], number: usize) -> [Vec<u8>; 2] {
    let ([mut left, mut right], mut state) = (ROUND_CONSTANTS[number], chunks(state));
    for chunk in &mut state {
        left = star(left, *chunk);
        *chunk = left;
    }
    let forward = bytes_of(&state);
    for chunk in state.iter_mut().rev() {
        right = star(*chunk, right);
        *chunk = right;
    }
    [forward, bytes_of(&state)]
}

pub fn pi(state: &[u8], rounds: usize) -> Vec<u8> {
    (0..rounds).fold(state.to_vec(), |state, number| round(&state, number)[1].clone())
}

/// One message, from its initialisation on.
pub struct Message {
    pub common: Vec<u8>,
    pub counter: u64,
    pub tag: Vec<u8>,
    rounds: usize,
}

fn rate(state: &[u8]) -> Vec<u8> {
    [&state[..8], &state[16..24]].concat()
}

fn xor_into_rate(state: &mut [u8], block: &[u8]) {
    (0..8).chain(16..24).zip(block).for_each(|(place, byte)| state[place] ^= byte);
}

impl Message {
    pub fn new(key: &[u8], pmn: &[u8], rounds: usize) -> Message {
        let common = pi(&[key, pmn, &[1], &[0; 15]].concat()[..32], rounds);
        let counter = u64::from_le_bytes(common[8..16].try_into().unwrap());
        Message { common, counter, tag: vec![0; 16], rounds }
    }

    /// Gives the output and the last state.
    fn step(&mut self, block: &[u8]) -> (Vec<u8>, Vec<u8>) {
        self.counter = self.counter.wrapping_add(1);
        let mut state = self.common.clone();
        xor_into_rate(&mut state, &self.counter.to_le_bytes());
        let mut state = pi(&state, self.rounds);
        xor_into_rate(&mut state, block);
        let (output, state) = (rate(&state), pi(&state, self.rounds));
        let terms = chunks(&self.tag).into_iter().zip(chunks(&rate(&state)));
        let sums = terms.map(|(a, b)| std::array::from_fn(|i| a[i].wrapping_add(b[i])));
        self.tag = bytes_of(&sums.collect::<Vec<_>>());
        (output, state)
    }

    /// The paper's mode: no padding.
    pub fn blocks(&mut self, text: &[u8]) -> Vec<u8> {
        text.chunks(16).flat_map(|block| self.step(block).0).collect()
    }

    fn padded(&mut self, text: &[u8]) -> Vec<u8> {
        self.blocks(&[text, &[1]].concat())[..text.len()].to_vec()
    }

    /// Version 2.0: the encrypted SMN, and the ciphertext with its tag.
    pub fn encrypt(mut self, ad: &[u8], smn: &[u8], text: &[u8]) -> (Vec<u8>, Vec<u8>) {
        self.padded(ad);
        xor_into_rate(&mut self.common, &self.tag);
        self.common = pi(&self.common, self.rounds);
        let mut encrypted_smn = Vec::new();
        if !smn.is_empty() {
            (encrypted_smn, self.common) = self.step(smn);
        }
        (encrypted_smn, [self.padded(text), self.tag].concat())
    }
}
