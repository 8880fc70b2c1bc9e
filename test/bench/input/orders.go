package input

import (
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
)

const day = 24 * 60 * 60

var otherStatuses = []string{"approved", "canceled", "invoiced", "shipped", "unavailable"}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// hash stands in for a table of random values, so that no pool is held in memory.
func hash(seed uint64, n int) xxh3.Uint128 {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], uint64(n))
	return xxh3.Hash128Seed(bytes[:], seed)
}

// appendID appends the nth id of a family, as 32 hex digits.
func appendID(line []byte, seed uint64, n int) []byte {
	id := hash(seed, n).Bytes()
	return hex.AppendEncode(line, id[:])
}

func appendTime(line []byte, seconds int64) []byte {
	return time.Unix(seconds, 0).UTC().AppendFormat(line, time.DateTime)
}

// appendMoney leaves out trailing zeros, as exports do.
func appendMoney(line []byte, cents int) []byte {
	return strconv.AppendFloat(line, float64(cents)/100, 'f', -1, 64)
}

// purchased is when an order was placed, within three years from 2016.
func purchased(order int) int64 {
	const start2016 = 1451606400
	return start2016 + int64(hash(itemSeed, order).Lo%(3*365*day))
}

// skewed draws from [0, n), favouring low numbers.
func skewed(random *rand.Rand, n int) int { return random.IntN(random.IntN(n) + 1) }

func writeOrdersAndItems(folder string, orders int) error {
	if err := writeOrders(filepath.Join(folder, "orders.csv"), orders); err != nil {
		return err
	}
	return writeItems(filepath.Join(folder, "items.csv"), orders)
}

func writeOrders(path string, orders int) error {
	const header = "order_id,customer_id,order_status,order_purchase_timestamp,order_approved_at," +
		"order_delivered_carrier_date,order_delivered_customer_date,order_estimated_delivery_date"
	random := seeded(orderSeed)
	return writeRows(path, header, orders, func(line []byte, order int) []byte {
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
	})
}

// writeItems gives each item to a random order, 2.5 an order on average, so
// about 8% of the orders have none. An order's items share a shipping limit.
func writeItems(path string, orders int) error {
	const header = "order_id,order_item_id,product_id,seller_id,shipping_limit_date,price,freight_value"
	random := seeded(itemSeed)
	products, sellers := orders/4+1, orders/100+1
	itemsSoFar := make([]uint8, orders)
	return writeRows(path, header, orders*5/2, func(line []byte, _ int) []byte {
		order, product := random.IntN(orders), skewed(random, products)
		itemsSoFar[order]++
		line = fmt.Appendf(appendID(line, orderSeed, order), ",%05d,", itemsSoFar[order])
		line = append(appendID(line, productSeed, product), ',')
		line = append(appendID(line, sellerSeed, product%sellers), ',')
		line = append(appendTime(line, purchased(order)+3*day), ',')
		line = append(appendMoney(line, 100+skewed(random, 40_000)), ',')
		return appendMoney(line, random.IntN(5_000))
	})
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
