// Package endtoend tests Runnel through its binary, on both back ends.
package endtoend
