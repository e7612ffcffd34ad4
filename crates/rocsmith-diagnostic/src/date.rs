//! Dates in UTC, as changelogs and reports spell them.

const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DAY: u64 = 86_400;
/// The calendar repeats every 400 years.
const CYCLE_DAYS: u64 = 146_097;

pub struct Date {
    pub year: u64,
    pub month: &'static str,
    pub day: u64,
    pub weekday: &'static str,
    /// `HH:MM:SS`.
    pub time: String,
}

impl Date {
    pub fn from_epoch(epoch: u64) -> Date {
        let (days, seconds) = (epoch / DAY, epoch % DAY);
        let (mut year, mut month, mut day) = (1970 + days / CYCLE_DAYS * 400, 0, days % CYCLE_DAYS);
        while day >= month_length(year, month) {
            day -= month_length(year, month);
            (year, month) = if month == 11 { (year + 1, 0) } else { (year, month + 1) };
        }
        Date {
            year,
            month: MONTHS[month],
            day: day + 1,
            weekday: WEEKDAYS[(days % 7) as usize],
            time: format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
        }
    }

    /// `2024-02-29T23:59:59Z`.
    pub fn iso(&self) -> String {
        let month = MONTHS.iter().position(|name| *name == self.month).unwrap_or(0) + 1;
        format!("{}-{month:02}-{:02}T{}Z", self.year, self.day, self.time)
    }

    /// As e-mail and Debian write it.
    pub fn rfc_2822(&self) -> String {
        let Date { year, month, day, weekday, time } = self;
        format!("{weekday}, {day:02} {month} {year} {time} +0000")
    }
}

fn month_length(year: u64, month: usize) -> u64 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_leap_years() {
        let spell = |epoch| {
            let Date { year, month, day, weekday, time } = Date::from_epoch(epoch);
            format!("{weekday} {day} {month} {year} {time}")
        };
        assert_eq!(spell(0), "Thu 1 Jan 1970 00:00:00");
        assert_eq!(spell(1_709_251_199), "Thu 29 Feb 2024 23:59:59");
        assert_eq!(spell(4_107_542_400), "Mon 1 Mar 2100 00:00:00");
    }
}
