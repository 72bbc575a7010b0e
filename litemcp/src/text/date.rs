//! Unix time, and the calendar.

pub(crate) const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// A moment in UTC. The month and the day count from 1.
pub(crate) struct Civil {
    pub(crate) year: u32,
    pub(crate) month: usize,
    pub(crate) day: u64,
    /// `08:49:37`
    pub(crate) time: String,
}

impl Civil {
    pub(crate) fn at(unix_seconds: u64) -> Self {
        let (mut day, second) = (unix_seconds / 86_400, unix_seconds % 86_400);
        let (mut year, mut month) = (1970_u32, 0);
        while year < 9999 {
            let length = days_of_months(year)[month];
            if day < length {
                break;
            }
            day -= length;
            (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
        }
        let time = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
        Self { year, month: month + 1, day: day + 1, time }
    }
}

fn days_of_months(year: u32) -> [u64; 12] {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// The Unix seconds of `Sun, 06 Nov 1994 08:49:37 GMT`, of `Sunday, 06-Nov-94 08:49:37 GMT` or of `Sun Nov  6 08:49:37 1994`.
pub(crate) fn parse_http_date(text: &str) -> Option<u64> {
    let words: Vec<_> =
        text.trim().split([' ', ':', '-']).filter(|word| !word.is_empty()).collect();
    let ([_, day, month, year, hour, minute, second, "GMT"]
    | [_, month, day, hour, minute, second, year]) = words[..]
    else {
        return None;
    };
    let [day, hour, minute, second] =
        [day, hour, minute, second].map(|word| word.parse::<u8>().ok().map(u64::from));
    let (year, month) =
        (u32::from(year.parse::<u16>().ok()?), MONTHS.iter().position(|name| *name == month)?);
    // RFC 9110 reads two digits as a year that is at most 50 ahead.
    let latest = Civil::at(unix_milliseconds(std::time::Duration::ZERO) / 1000).year + 50;
    let year = if year < 100 { latest - (latest - year) % 100 } else { year };
    let earlier =
        (1970..year).flat_map(days_of_months).chain(days_of_months(year).into_iter().take(month));
    let days = earlier.sum::<u64>() + day?.checked_sub(1)?;
    Some(((days * 24 + hour?) * 60 + minute?) * 60 + second?)
}

pub(crate) fn unix_milliseconds(from_now: std::time::Duration) -> u64 {
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    u64::try_from(now.saturating_add(from_now).as_millis()).unwrap_or(u64::MAX)
}

/// `1994-11-06T08:49:37.000Z`
pub(crate) fn iso_8601(unix_milliseconds: u64) -> String {
    let Civil { year, month, day, time } = Civil::at(unix_milliseconds / 1000);
    format!("{year}-{month:02}-{day:02}T{time}.{:03}Z", unix_milliseconds % 1000)
}
