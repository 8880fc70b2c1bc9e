// Package module checks what the module promises to those who build on it: it
// builds without cgo for every system that is released, and its public packages
// need no internal type. It only checks types, since compiling takes minutes a system.
package module
