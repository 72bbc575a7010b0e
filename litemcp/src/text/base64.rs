//! Standard, padded Base64 (RFC 4648, section 4).
//!
//! Encoding looks up two symbols at a time. Decoding has two passes without a branch: one turns symbols into values,
//! which compiles to vector instructions, and the other moves their bits, eight at a time.

/// So many groups of eight symbols take both passes together, while they are in the cache.
const GROUPS: usize = 256;
/// No symbol has this value.
const INVALID: u8 = 64;

/// The two symbols for each twelve bits.
static PAIRS: [[u8; 2]; 4096] = {
    let symbols = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut pairs, mut bits) = ([[0; 2]; 4096], 0);
    while bits < pairs.len() {
        pairs[bits] = [symbols[bits >> 6], symbols[bits & 63]];
        bits += 1;
    }
    pairs
};

pub(crate) fn encode(bytes: &[u8]) -> String {
    let ((groups, rest), mut last) = (bytes.as_chunks::<6>(), [0; 6]);
    last[..rest.len()].copy_from_slice(rest);
    let mut text =
        groups.iter().chain([&last]).map(|six| spread(*six)).collect::<Vec<_>>().into_flattened();
    text.truncate((bytes.len() * 4).div_ceil(3));
    text.resize(bytes.len().div_ceil(3) * 4, b'=');
    String::from_utf8(text).unwrap_or_default()
}

/// Accepts only what [`encode`] writes, so that no two texts decode to the same bytes.
pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    let symbols = text.trim_end_matches('=').as_bytes();
    if !text.len().is_multiple_of(4) || text.len() - symbols.len() > 2 {
        return None;
    }
    let mut bytes = Vec::with_capacity(symbols.len().div_ceil(8) * 6);
    for part in symbols.chunks(8 * GROUPS) {
        let mut values = [0; 8 * GROUPS];
        values.iter_mut().zip(part).for_each(|(value, &symbol)| *value = value_of(symbol));
        let values = &values[..part.len().next_multiple_of(8)];
        if values.iter().fold(0, |all, value| all | value) >= INVALID {
            return None;
        }
        values.as_chunks().0.iter().for_each(|group| bytes.extend_from_slice(&gather(*group)));
    }
    let length = symbols.len() * 3 / 4;
    bytes[length..].iter().all(|&spare| spare == 0).then_some(())?;
    bytes.truncate(length);
    Some(bytes)
}

fn spread(six: [u8; 6]) -> [u8; 8] {
    let bits = u64::from(u32::from_be_bytes([six[0], six[1], six[2], six[3]])) << 16
        | u64::from(u16::from_be_bytes([six[4], six[5]]));
    let pair = |shift: u32| u64::from(u16::from_le_bytes(PAIRS[(bits >> shift & 0xFFF) as usize]));
    (pair(36) | pair(24) << 16 | pair(12) << 32 | pair(0) << 48).to_le_bytes()
}

fn gather(values: [u8; 8]) -> [u8; 6] {
    let bits = u64::from_be_bytes(values);
    let bits = (bits >> 2 & 0x0FC0_0FC0_0FC0_0FC0) | (bits & 0x003F_003F_003F_003F);
    let bits = (bits >> 4 & 0x00FF_F000_00FF_F000) | (bits & 0x0000_0FFF_0000_0FFF);
    [1, 2, 3, 5, 6, 7].map(|place| bits.to_be_bytes()[place])
}

/// Each range of the alphabet, as its first value, its first symbol and its length.
const RANGES: [(u8, u8, u8); 5] =
    [(0, b'A', 26), (26, b'a', 26), (52, b'0', 10), (62, b'+', 1), (63, b'/', 1)];

fn value_of(symbol: u8) -> u8 {
    RANGES.iter().fold(INVALID, |value, &(first, start, length)| {
        let place = symbol.wrapping_sub(start);
        if place < length { place.wrapping_add(first) } else { value }
    })
}

#[cfg(test)]
mod tests {
    use ::base64::Engine;
    use ::base64::engine::general_purpose::STANDARD;

    #[test]
    fn encodes_as_the_base64_crate_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in (0..300).chain(1530..1545).chain([100_000]) {
            let bytes: Vec<u8> = (0..len).map(|_| random.u8(..)).collect();
            let text = super::encode(&bytes);
            assert_eq!(text, STANDARD.encode(&bytes));
            assert_eq!(super::decode(&text), Some(bytes));
        }
    }

    #[test]
    fn refuses_what_the_base64_crate_refuses() {
        let mut random = fastrand::Rng::with_seed(2);
        let symbols: Vec<char> = "AAQgw9+/==-_ é".chars().collect();
        for _ in 0..50_000 {
            let text: String =
                (0..random.usize(..10)).map(|_| symbols[random.usize(..symbols.len())]).collect();
            assert_eq!(super::decode(&text), STANDARD.decode(&text).ok(), "{text:?}");
        }
    }
}
