//go:build ignore

// Command generate writes the example's made-up input, the same each time.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	folder   = "in/2026-09"
	payments = 60
)

// The fourth memo meets two rules, and the last none.
var memos = []string{"MIETE Büro", "AWS EMEA", "Gehalt September", "Hotel Adler invoice", "Lufthansa", "Customer invoice", "Kontoführung"}

func main() {
	random, german := rand.New(rand.NewPCG(9, 2026)), message.NewPrinter(language.German)
	const header = "entry,date,ref,memo,amount\n"
	bank := "\ufeffKontoauszug September 2026\r\nBuchungstag;Referenz;Text;Betrag\r\n"
	ledgers := []string{header, header, header}
	for i := range payments {
		day := time.Date(2026, time.September, 1+i/2, 0, 0, 0, 0, time.UTC)
		ref, memo, cents := fmt.Sprint("R-", 1000+i), memos[random.IntN(len(memos))], -500-random.IntN(400_000)
		if strings.HasPrefix(memo, "Customer") {
			cents *= -8
		}
		if i%15 == 4 {
			ref = ""
		}
		paid := german.Sprintf("%.2f", float64(cents)/100)
		if i == 31 {
			paid = "siehe Beleg"
		}
		if i%20 != 7 { // The others are booked but not yet paid.
			bank += fmt.Sprintf("%s;%s;%s;%s\r\n", day.Format("02.01.2006"), ref, memo, paid)
		}
		if i%25 == 10 {
			cents += 90 // A typing error.
		}
		entry, part := fmt.Sprintf("E%03d,%s,%s,%s,%.2f\n", i+1, day.Format(time.DateOnly), ref, memo, float64(cents)/100), i/20
		if i%20 != 13 { // The others are paid but not yet booked.
			ledgers[part] += entry
		}
		if i%20 >= 18 && part < 2 { // Each export repeats the last day of the one before.
			ledgers[part+1] += entry
		}
	}
	write("bank.csv", bank)
	for i, ledger := range ledgers {
		write(fmt.Sprintf("ledger_%d.csv", i+1), ledger)
	}
}

func write(name, content string) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
		log.Fatal(err)
	}
}
