//! Finding the compiler and calling it, as far as Linux can show. `long::wine` has the rest.

pub mod arguments;
mod choice;
mod doctor;

use crate::harness::Project;

impl Project {
    /// Gives saxpy a file that is only valid C, and one that is only valid as plain C++.
    pub fn add_plain_sources(&self) {
        self.write("src/saxpy/plain.c", "int plain_c(int class) { return class; }\n");
        self.write("src/saxpy/plain.cpp", "#ifdef __HIP__\n#error taken for HIP\n#endif\n");
        self.append(
            "src/saxpy/CMakeLists.txt",
            "enable_language(C CXX)\nadd_library(plain STATIC plain.c plain.cpp)\n",
        );
    }
}
