//! Text in another encoding, read as UTF-8.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

/// Stands for bytes that the encoding does not allow. It is not UTF-8 either, so whoever reads that value sees the
/// fault, which a replacement character would hide.
const INVALID: u8 = 0xFF;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Transcoder<R> {
    input: R,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    decoded: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Transcoder<R> {
    pub fn new(input: R, encoding: &'static Encoding) -> Self {
        Self { input, decoder: Some(encoding.new_decoder_without_bom_handling()), decoded: io::Cursor::default() }
    }
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (input, output) = (self.input.fill_buf()?, self.decoded.get_mut());
            let ended = input.is_empty();
            output.resize(BUFFER_BYTES.min(input.len() * 3 + 16), 0);
            let (outcome, read, written) = decoder.decode_to_utf8_without_replacement(input, output, ended);
            output.truncate(written);
            match outcome {
                DecoderResult::Malformed(..) => output.push(INVALID),
                DecoderResult::InputEmpty if ended => self.decoder = None,
                _ => {}
            }
            self.input.consume(read);
            self.decoded.set_position(0);
        }
        self.decoded.read(buffer)
    }
}
