//! Tests of the library through its public API.
mod caveman;
mod caveman_lines;
mod layer;
mod rtk;
mod styles;
