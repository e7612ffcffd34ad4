//! What every other crate tells the user: errors, progress, sizes and dates, as plain data.
//! Drawing them on a terminal is the job of the `rocsmith` command.
//! Text, TOML and JSON files are read here too, so that their faults are worded alike everywhere.

mod count;
mod date;
mod error;
mod format;
mod json;
mod one_or_many;
mod pasted;
mod print;
mod progress;
pub mod size;
mod source;
mod suggest;
mod toml_file;

pub use count::counted;
pub use date::Date;
pub use error::{Context, Error, Kind, Result};
pub use format::StoredFormat;
pub use one_or_many::OneOrMany;
pub use print::print;
pub use progress::{Event, Reporter, Silent};
pub use source::{Place, SourceFile, without_byte_order_mark};
pub use suggest::{closest, did_you_mean, quoted_list};
