package input

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"
)

// Each seed names a stream of random values, or a family of ids.
const (
	orderSeed = iota + 1
	itemSeed
	customerSeed
	productSeed
	sellerSeed
	shipmentSeed
	vocabularySeed
	criteriaSeed
	paymentSeed
	surveySeed
	saleSeed
)

const day = 24 * 60 * 60

var otherStatuses = []string{"approved", "canceled", "invoiced", "shipped", "unavailable"}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// hash stands in for a table of random values, so that no pool is held in memory.
func hash(seed uint64, n int) xxh3.Uint128 {
	var number [8]byte
	binary.LittleEndian.PutUint64(number[:], uint64(n))
	return xxh3.Hash128Seed(number[:], seed)
}

// appendID appends the nth id of a family, as 32 hex digits.
func appendID(line []byte, seed uint64, n int) []byte {
	id := hash(seed, n).Bytes()
	return hex.AppendEncode(line, id[:])
}

func appendTime(line []byte, seconds int64) []byte {
	line = time.Unix(seconds, 0).UTC().AppendFormat(line, time.RFC3339) // This layout has a fast path.
	line[len(line)-len("T00:00:00Z")] = ' '
	return line[:len(line)-1]
}

// appendMoney leaves out trailing zeros, as exports do.
func appendMoney(line []byte, cents int) []byte {
	line = append(strconv.AppendInt(line, int64(cents/100), 10), '.', byte('0'+cents/10%10), byte('0'+cents%10))
	return bytes.TrimSuffix(bytes.TrimRight(line, "0"), []byte("."))
}

// purchased is when an order was placed, within three years from 2016.
func purchased(order int) int64 {
	const start2016 = 1451606400
	return start2016 + int64(hash(itemSeed, order).Lo%(3*365*day))
}

// skewed draws from [0, n), favouring low numbers.
func skewed(random *rand.Rand, n int) int { return random.IntN(random.IntN(n) + 1) }

const (
	ordersHeader = "order_id,customer_id,order_status,order_purchase_timestamp,order_approved_at," +
		"order_delivered_carrier_date,order_delivered_customer_date,order_estimated_delivery_date"
	itemsHeader = "order_id,order_item_id,product_id,seller_id,shipping_limit_date,price,freight_value"
)

func itemsFor(orders int) int   { return orders * 5 / 2 }
func sellersFor(orders int) int { return orders/100 + 1 }

func writeOrdersAndItems(folder string, orders int) error {
	return writeOrderFiles(folder, orders, orderRows(orders), itemRows(orders, (*rand.Rand).IntN))
}

func writeOrderFiles(folder string, orders int, orderRow, itemRow rowMaker) error {
	return together(
		func() error { return writeRows(filepath.Join(folder, "orders.csv"), ordersHeader, orders, orderRow) },
		func() error {
			return writeRows(filepath.Join(folder, "items.csv"), itemsHeader, itemsFor(orders), itemRow)
		})
}

func orderRows(orders int) rowMaker {
	random := seeded(orderSeed)
	return func(line []byte, order int) []byte {
		status := "delivered"
		if random.IntN(10) == 0 {
			status = pick(random, otherStatuses)
		}
		line = append(appendID(line, orderSeed, order), ',')
		line = append(appendID(line, customerSeed, random.IntN(orders)), ',')
		line = append(append(line, status...), ',')
		moment := purchased(order)
		line = appendTime(line, moment)
		for _, longest := range [...]int64{day / 24, day, 5 * day, 3 * day} {
			moment += random.Int64N(longest)
			line = appendTime(append(line, ','), moment)
		}
		return line
	}
}

// itemRows gives each item to the order that choose draws. Drawn evenly, about 8%
// of the orders have none. An order's items share a shipping limit.
func itemRows(orders int, choose func(random *rand.Rand, orders int) int) rowMaker {
	random := seeded(itemSeed)
	products, sellers := orders/4+1, sellersFor(orders)
	itemsSoFar := make([]uint8, orders)
	return func(line []byte, _ int) []byte {
		order, product := choose(random, orders), skewed(random, products)
		itemsSoFar[order]++
		number := itemsSoFar[order]
		line = append(appendID(line, orderSeed, order), ',', '0', '0', '0'+number/100, '0'+number/10%10, '0'+number%10, ',')
		line = append(appendID(line, productSeed, product), ',')
		line = append(appendID(line, sellerSeed, product%sellers), ',')
		line = append(appendTime(line, purchased(order)+3*day), ',')
		line = append(appendMoney(line, 100+skewed(random, 40_000)), ',')
		return appendMoney(line, random.IntN(5_000))
	}
}

func (c Cache) writeOrdersParquet(folder string, _ int) error {
	source, err := c.Get("orders")
	if err != nil {
		return err
	}
	return c.DuckDB(source, fmt.Sprintf(`
		COPY (FROM read_csv('orders.csv')) TO %s;
		COPY (FROM read_csv('items.csv', types = {
			order_item_id: 'BIGINT', price: 'DECIMAL(17,2)', freight_value: 'DECIMAL(17,2)'})) TO %s`,
		sqlString(filepath.Join(folder, "orders.parquet")), sqlString(filepath.Join(folder, "items.parquet"))))
}

// writeShipments writes rows with something of each type for formulas to work on.
func writeShipments(folder string, rows int) error {
	const header = "shipment_id,recipient,quantity,unit_price,weight,shipped_at"
	random, names := seeded(shipmentSeed), words(seeded(vocabularySeed), 3000)
	return writeRows(filepath.Join(folder, "shipments.csv"), header, rows, func(line []byte, row int) []byte {
		line = fmt.Appendf(line, "%d,%s %s,%d,", row+1, pick(random, names), pick(random, names), 1+skewed(random, 40))
		line = appendMoney(line, 100+skewed(random, 40_000))
		line = fmt.Appendf(line, ",%.3f,", 0.05+30*random.Float64())
		return appendTime(line, purchased(row))
	})
}
