use std::fmt::Write;

/// Makes text safe as a variable in a resource's URI. The handler gets it back as it was.
///
/// ```
/// use litemcp::protocol::percent_encode;
///
/// assert_eq!(percent_encode("café #1/100%.txt"), "caf%C3%A9%20%231%2F100%25.txt");
/// ```
pub fn percent_encode(text: &str) -> String {
    text.bytes().fold(String::new(), |mut encoded, byte| {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            let _ = write!(encoded, "%{byte:02X}");
        }
        encoded
    })
}
