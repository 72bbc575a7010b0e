//! Dates, times and durations, by the grammar of RFC 3339.

/// The value of a run of ASCII digits.
fn digits(bytes: &[u8]) -> Option<i32> {
    bytes.iter().try_fold(0, |value, byte| {
        byte.is_ascii_digit().then(|| value * 10 + i32::from(byte - b'0'))
    })
}

pub(super) fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| is_date(date) && is_time(time))
}

pub(super) fn is_date(text: &str) -> bool {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes() else { return false };
    let (Some(year), Some(day)) = (digits(&[y0, y1, y2, y3]), digits(&[d0, d1])) else {
        return false;
    };
    let last_day = match digits(&[m0, m1]) {
        Some(1 | 3 | 5 | 7 | 8 | 10 | 12) => 31,
        Some(4 | 6 | 9 | 11) => 30,
        Some(2) if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        Some(2) => 28,
        _ => return false,
    };
    (1..=last_day).contains(&day)
}

/// `HH:MM` as minutes since midnight.
fn minutes(bytes: &[u8]) -> Option<i32> {
    let &[h0, h1, b':', m0, m1] = bytes else { return None };
    let (hour, minute) = (digits(&[h0, h1])?, digits(&[m0, m1])?);
    (hour < 24 && minute < 60).then_some(hour * 60 + minute)
}

pub(super) fn is_time(text: &str) -> bool {
    const DAY: i32 = 24 * 60;
    let Some((clock, [b':', s0, s1, rest @ ..])) = text.as_bytes().split_at_checked(5) else {
        return false;
    };
    let zone = match rest {
        [b'.', b'0'..=b'9', more @ ..] => {
            &more[more.iter().take_while(|byte| byte.is_ascii_digit()).count()..]
        }
        _ => rest,
    };
    let offset = match zone {
        [b'Z' | b'z'] => Some(0),
        [b'+', ahead @ ..] => minutes(ahead),
        [b'-', behind @ ..] => minutes(behind).map(|behind| -behind),
        _ => None,
    };
    match (minutes(clock), offset, digits(&[*s0, *s1])) {
        (Some(_), Some(_), Some(0..60)) => true,
        // A leap second ends a day of UTC.
        (Some(local), Some(offset), Some(60)) => (local - offset).rem_euclid(DAY) == DAY - 1,
        _ => false,
    }
}

pub(super) fn is_duration(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('P') else { return false };
    match rest.split_once('T') {
        Some((date, time)) => (date.is_empty() || has_units(date, "YMD")) && has_units(time, "HMS"),
        None => has_units(rest, "YMD") || has_units(rest, "W"),
    }
}

/// Whether `text` is numbers, each with a unit, and the units are neighbours in `order`.
fn has_units(text: &str, order: &str) -> bool {
    let mut units = String::new();
    for part in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let unit = part.trim_start_matches(|c: char| c.is_ascii_digit());
        if unit.is_empty() || unit.len() == part.len() {
            return false;
        }
        units.push_str(unit);
    }
    !units.is_empty() && order.contains(&units)
}
