//! Sizes as people write and read them.

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

/// `500M`, `1.5 GB`, `8GiB` or plain bytes. Every unit is a power of 1024, as for `ulimit` and Docker.
pub fn parse(text: &str) -> Result<u64, String> {
    let text = text.trim().to_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power =
        UNITS.iter().position(|known| *known == unit.trim_end_matches('B').trim_end_matches('I'));
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => {
            Ok((number * 1024f64.powi(power as i32)) as u64)
        }
        _ => Err("write a size such as 500M or 20G".into()),
    }
}

pub fn show(bytes: u64) -> String {
    match bytes.max(1).ilog(1024).min(4) {
        0 => format!("{bytes} B"),
        power => {
            format!("{:.1} {}iB", bytes as f64 / 1024f64.powi(power as i32), UNITS[power as usize])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_read_and_written() {
        assert_eq!(
            ["0", "12", "1.5k", "2 MB", "8GiB"].map(|text| parse(text).unwrap()),
            [0, 12, 1536, 2 << 20, 8 << 30]
        );
        assert!(["", "G", "-1", "5 apples", "1,5G"].iter().all(|text| parse(text).is_err()));
        assert_eq!([0, 1023, 1536, 3 << 30].map(show), ["0 B", "1023 B", "1.5 KiB", "3.0 GiB"]);
    }
}
