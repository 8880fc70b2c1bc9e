// Command runnel is the toolbelt and the daemon. A main of your own that passes
// Extensions is the same program with more node kinds and functions.
package main

import "github.com/runnel-etl/runnel/toolbelt"

func main() { toolbelt.Main(toolbelt.Extensions{}) }
