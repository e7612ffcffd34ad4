//! The Windows programs at work under Wine, with a real Windows clang, CMake and Ninja.

mod arguments;
mod builds;
mod in_tree_stack;
mod rig;
