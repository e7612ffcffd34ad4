//! Finding the compiler and calling it, as far as Linux can show. `long::wine` has the rest.

mod arguments;
mod choice;
mod doctor;
