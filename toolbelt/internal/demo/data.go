package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/shopspring/decimal"
)

const customerCount = 2000

// novemberSurprises are two rows that cannot be read, and a large payment that nobody booked.
const novemberSurprises = `31.11.2026;TX-11-9001;Hotel am Ring;-412,00
30.11.2026;TX-11-9002;Hosting Nordlicht;storniert
30.11.2026;TX-11-9003;Anzahlung Messestand;-18400,00
`

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// around returns an amount near a usual one, with the long tail that money has.
func around(random *rand.Rand, usual float64) decimal.Decimal {
	return decimal.NewFromFloat(usual * math.Exp(random.NormFloat64()*0.45)).Round(2)
}

func firstLines(text string, count int) string {
	return strings.Join(strings.SplitAfter(text, "\n")[:count], "")
}

// month is a bank statement and the ledger that nearly agrees with it.
type month struct {
	number       int
	bank, ledger string
	// lateEntries are those that the ledger lacks.
	lateEntries string
}

func (m month) file(kind string) string { return fmt.Sprintf("in/%s/2026-%02d.csv", kind, m.number) }

func monthOf(number int) month {
	kinds := []struct {
		memo  string
		usual float64
	}{
		{"Rechnung Kunde", 1150}, {"Rechnung Kunde", 1150}, {"Rechnung Webshop", 420}, {"Gehalt", -1400},
		{"Hosting Nordlicht", -180}, {"Hotel am Ring", -240}, {"Flug", -310}, {"Miete Lager", -390}, {"Bürobedarf", -60},
	}
	random, count := seeded(number), 1150+13*number
	var bank, ledger, late strings.Builder
	for i := range count {
		kind, ref := kinds[random.IntN(len(kinds))], fmt.Sprintf("TX-%02d-%04d", number, i+1)
		amount := around(random, kind.usual)
		fmt.Fprintf(&bank, "%02d.%02d.2026;%s;%s;%s\n", 1+30*i/count, number, ref, kind.memo, strings.Replace(amount.StringFixed(2), ".", ",", 1))
		book := &ledger
		switch {
		case i%400 == 199:
			book = &late
		case i%700 == 350:
			amount = amount.Sub(decimal.New(1250, -2))
		}
		fmt.Fprintf(book, "%d,%s,%s\n", number*10_000+i, ref, amount.StringFixed(2))
	}
	return month{number, "Buchungstag;Referenz;Text;Betrag\n" + bank.String(), "entry,ref,amount\n" + ledger.String(), late.String()}
}

func customers() string {
	random, rows := seeded(0), []byte("customer,name,country\n")
	for id := range customerCount {
		rows = fmt.Appendf(rows, "%d,%s %s,%s\n", id+1,
			pick(random, "Ada", "Bruno", "Chloé", "Dmitri", "Elif", "Femi", "Greta", "Hana", "Iñigo", "Jun"),
			pick(random, "Almeida", "Berg", "Costa", "Dubois", "Eriksen", "Fischer", "García", "Horvat", "Novák"),
			pick(random, "DE", "DE", "DE", "FR", "FR", "NL", "ES", "IT", "AT", "PT"))
	}
	return string(rows)
}

func orders(day int) string {
	random, rows := seeded(100+day), []byte("id,day,customer,currency,items,total\n")
	for i := range 18_000 + random.IntN(6000) {
		items := 1 + int(random.ExpFloat64()*1.5)
		rows = fmt.Appendf(rows, "%d,2026-11-%02d,%d,%s,%d,%s\n", day*100_000+i, day, 1+random.IntN(customerCount),
			pick(random, "EUR", "EUR", "EUR", "EUR", "USD", "GBP"), items, around(random, 40+8*float64(items)).StringFixed(2))
	}
	return string(rows)
}

func prices(supplier int) string {
	random, rows := seeded(200+supplier), []byte("article,price\n")
	for article := range 3000 {
		if random.IntN(5) > 0 {
			rows = fmt.Appendf(rows, "A-%04d,%s\n", article+1, around(random, float64(5+article%90)).StringFixed(2))
		}
	}
	return string(rows)
}
