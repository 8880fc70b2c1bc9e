//go:build ignore

// Command generate writes the example's made-up customers, the same each time.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

const header = "customer,plan,months,fee,complaints,autopay"

var (
	plans = []string{"monthly", "yearly", "two_years"}
	// planRisks adds to the logarithm of the odds of leaving.
	planRisks = []float64{1.2, -0.3, -1.5}
)

// customer returns a line of the file, and whether the customer leaves.
func customer(id int, random *rand.Rand) (line string, leaves bool) {
	plan, months, fee := max(0, random.IntN(4)-1), 1+random.IntN(60), 20+float64(random.IntN(160))/2
	complaints, autopay := int(random.ExpFloat64()*1.3), random.IntN(2) == 0
	risk := planRisks[plan] - 0.05*float64(months) + 0.02*fee + 0.6*float64(complaints) - 1.6
	if autopay {
		risk -= 0.7
	}
	feeText := fmt.Sprintf("%.2f", fee)
	if random.IntN(50) == 0 {
		feeText = ""
	}
	line = fmt.Sprintf("C%04d,%s,%d,%s,%d,%t", id, plans[plan], months, feeText, complaints, autopay)
	return line, random.Float64() < 1/(1+math.Exp(-risk))
}

func main() {
	random := rand.New(rand.NewPCG(1, 2026))
	history, current := []byte(header+",churned\n"), []byte(header+"\n")
	for id := range 1700 {
		if line, leaves := customer(id+1, random); id < 1500 {
			history = fmt.Appendf(history, "%s,%t\n", line, leaves)
		} else {
			current = fmt.Appendln(current, line)
		}
	}
	for name, text := range map[string][]byte{"in/history.csv": history, "in/current.csv": current} {
		if err := os.WriteFile(name, text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
