//go:build !linux

package main

func touchMemory(int64) error { return nil }
