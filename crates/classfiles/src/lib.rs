//! A [`sunda_front::Vm`] over class files, with which the front end is tested without a JVM.
#![forbid(unsafe_code)]
