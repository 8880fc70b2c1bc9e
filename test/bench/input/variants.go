package input

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

// writeSkewedOrders gives one order a third of the items, and the rest a long tail.
func writeSkewedOrders(folder string, orders int) error {
	return writeOrderFiles(folder, orders, orderRows(orders), itemRows(orders, func(random *rand.Rand, orders int) int {
		if random.IntN(3) == 0 {
			return 0
		}
		return int(float64(orders) * math.Pow(random.Float64(), 4))
	}))
}

// writeQuotedOrders quotes every cell. One order id in sixteen also holds a comma, quotes and a line break.
func writeQuotedOrders(folder string, orders int) error {
	quoted := func(plain rowMaker) rowMaker {
		var cells []byte
		return func(line []byte, row int) []byte {
			cells = plain(cells[:0], row)
			position := 0
			for cell := range bytes.SplitSeq(cells, []byte(",")) {
				line = append(append(line, '"'), cell...)
				if position++; position == 1 && cell[0] == '0' {
					line = append(line, ", see \"\"note\"\"\nbelow"...)
				}
				line = append(line, '"', ',')
			}
			return line[:len(line)-1]
		}
	}
	return writeOrderFiles(folder, orders, quoted(orderRows(orders)), quoted(itemRows(orders, (*rand.Rand).IntN)))
}

func writeItemsGzip(folder string, orders int) error {
	return writeRows(filepath.Join(folder, "items.csv.gz"), itemsHeader, itemsFor(orders), itemRows(orders, (*rand.Rand).IntN))
}

func writeItemsNDJSON(folder string, orders int) error {
	names, plain := strings.Split(itemsHeader, ","), itemRows(orders, (*rand.Rand).IntN)
	quotes := []string{`"`, "", `"`, `"`, `"`, "", ""}
	var cells []byte
	object := func(line []byte, row int) []byte {
		cells = plain(cells[:0], row)
		line = append(line, '{')
		i := 0
		for cell := range bytes.SplitSeq(cells, []byte(",")) {
			if names[i] == "order_item_id" {
				cell = append(bytes.TrimLeft(cell[:len(cell)-1], "0"), cell[len(cell)-1]) // JSON allows no leading zero.
			}
			line = append(append(append(append(line, '"'), names[i]...), `":`...), quotes[i]...)
			line = append(append(append(line, cell...), quotes[i]...), ',')
			i++
		}
		return append(line[:len(line)-1], '}')
	}
	// The first row stands where a header would.
	return writeRows(filepath.Join(folder, "items.ndjson"), string(object(nil, 0)), itemsFor(orders)-1, object)
}

// writeItemFiles writes the items 2,500 to a file.
func writeItemFiles(folder string, orders int) error {
	const each = 2500
	rows, items := itemRows(orders, (*rand.Rand).IntN), itemsFor(orders)
	for first := 0; first < items; first += each {
		path := filepath.Join(folder, fmt.Sprintf("items-%05d.csv", first/each))
		if err := writeRows(path, itemsHeader, min(each, items-first), rows); err != nil {
			return err
		}
	}
	return nil
}
