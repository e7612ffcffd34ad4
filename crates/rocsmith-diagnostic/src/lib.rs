//! What every other crate tells the user: errors, progress, sizes and dates, as plain data.
//! Drawing them on a terminal is the job of the `rocsmith` command.

mod date;
mod error;
mod progress;
pub mod size;
mod source;
mod suggest;

pub use date::Date;
pub use error::{Context, Error, Kind, Result};
pub use progress::{Event, Reporter, Silent};
pub use source::{Place, SourceFile};
pub use suggest::{closest, did_you_mean, quoted_list};
