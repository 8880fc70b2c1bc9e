package input

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func appendDay(line []byte, seconds int64) []byte {
	line = appendTime(line, seconds)
	return line[:len(line)-len(" 00:00:00")]
}

// writeDimensions writes five small tables that describe the items.
func writeDimensions(folder string, orders int) error {
	random := seeded(vocabularySeed)
	const states, regions = 27, 5
	names, firstDay := words(random, 40), time.Date(2016, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	for _, table := range []struct {
		file, header string
		rows         int
		row          rowMaker
	}{
		{"sellers.csv", "seller_id,state,commission", sellersFor(orders), func(line []byte, row int) []byte {
			return fmt.Appendf(appendID(line, sellerSeed, row), ",S%02d,0.%02d", random.IntN(states), 1+random.IntN(20))
		}},
		{"states.csv", "state,region", states, func(line []byte, row int) []byte {
			return fmt.Appendf(line, "S%02d,%s", row, names[row%regions])
		}},
		{"regions.csv", "region,manager", regions, func(line []byte, row int) []byte {
			return fmt.Appendf(line, "%s,%s %s", names[row], names[10+row], names[20+row])
		}},
		{"calendar.csv", "day,season", 4 * 365, func(line []byte, row int) []byte {
			return fmt.Appendf(appendDay(line, firstDay+int64(row)*day), ",%s", names[30+row/91%4])
		}},
		{"bands.csv", "band,segment", 500, func(line []byte, row int) []byte {
			return fmt.Appendf(line, "%d,%s", row, names[34+row/100])
		}},
	} {
		if err := writeRows(filepath.Join(folder, table.file), table.header, table.rows, table.row); err != nil {
			return err
		}
	}
	return nil
}

// writePayments writes narrow rows. There are half as many accounts as payments, each with at least
// one, and accounts.csv lists a fifth of them.
func writePayments(folder string, rows int) error {
	accounts, random, branches := max(rows/2, 1), seeded(paymentSeed), words(seeded(vocabularySeed), 200)
	appendKey := func(line []byte, account int) []byte {
		const prime = 1_000_000_007 // Multiplying by it scatters the numbers, and keeps them distinct.
		line = append(strconv.AppendInt(line, 1e10+int64(account)*prime%9e9, 10), ',')
		return append(append(line, branches[account%len(branches)]...), ',')
	}
	payment := func(line []byte, row int) []byte {
		account := row / 2
		if row%2 == 1 {
			account = random.IntN(accounts)
		}
		line = appendTime(appendKey(line, account%accounts), purchased(row))
		return appendMoney(append(line, ','), 100+skewed(random, 90_000))
	}
	account := func(line []byte, row int) []byte { return appendDay(appendKey(line, row*5), purchased(row)) }
	return together(
		func() error {
			return writeRows(filepath.Join(folder, "payments.csv"), "account,branch,paid_at,amount", rows, payment)
		},
		func() error {
			return writeRows(filepath.Join(folder, "accounts.csv"), "account,branch,opened", accounts/5+1, account)
		})
}

// writeSales writes narrow rows with 50 keys that are not ASCII. Three in ten have no key, and as many no amount.
func writeSales(folder string, rows int) error {
	random, towns := seeded(saleSeed), words(seeded(vocabularySeed), 50)
	appendTown := func(line []byte, town int) []byte {
		return append(append(append(line, "Žü"...), towns[town]...), "ść"...)
	}
	sale := func(line []byte, row int) []byte {
		if random.IntN(10) >= 3 {
			line = appendTown(line, random.IntN(len(towns)))
		}
		if line = append(appendTime(append(line, ','), purchased(row)), ','); random.IntN(10) < 3 {
			return line
		}
		return appendMoney(line, 100+skewed(random, 90_000))
	}
	return together(
		func() error { return writeRows(filepath.Join(folder, "sales.csv"), "town,sold_at,amount", rows, sale) },
		func() error { return writeRows(filepath.Join(folder, "towns.csv"), "town", len(towns), appendTown) })
}

// writeSurvey writes 300 columns: an int, an amount and a word in turn.
func writeSurvey(folder string, rows int) error {
	names := make([]string, 300)
	for n := range names {
		names[n] = fmt.Sprintf("c%03d", n)
	}
	random, answers := seeded(surveySeed), words(seeded(vocabularySeed), 400)
	return writeRows(filepath.Join(folder, "survey.csv"), strings.Join(names, ","), rows, func(line []byte, _ int) []byte {
		for group := range len(names) / 3 {
			line = append(strconv.AppendInt(line, random.Int64N(10<<(group%12)), 10), ',')
			line = append(appendMoney(line, random.IntN(50_000)), ',')
			line = append(append(line, answers[random.IntN(20+3*group)]...), ',')
		}
		return line[:len(line)-1]
	})
}

// tpchRowsPerFactor is about the size of lineitem at scale factor 1.
const tpchRowsPerFactor = 6_000_000

func (c Cache) writeTPCH(folder string, rows int) error {
	factor := strconv.FormatFloat(float64(rows)/tpchRowsPerFactor, 'f', -1, 64)
	return c.TPCH(folder, "csv", "--quiet", "--scale-factor", factor, "--tables", "lineitem,orders,customer")
}
