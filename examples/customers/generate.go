//go:build ignore

// Command generate writes the example's made-up input, the same each time.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

const people = 400

var (
	random = rand.New(rand.NewPCG(1, 2))

	firsts = strings.Fields(`Aisha Alejandro Amélie Andrew Beatriz Björn Camille Carlos Charlotte Chloé Daniel Deepak Elena Emily Farid Fatima
		François Gabriel Grace Hannah Hiroshi Ibrahim Ingrid Isabel James Jennifer Jonathan José Katherine Kwame Laura Lucas Margaret
		Michael Mohammed Naomi Nicholas Olivia Patrick Priya Rachel Renée Robert Samuel Sofia Stephen Thomas Valentina William Zoë`)
	lasts = strings.Fields(`Abbott Adeyemi Andersson Baker Bianchi Brown Campbell Castillo Chen Cohen Delacroix Dubois Edwards Fernández
		Fischer García Gupta Haddad Hansen Hughes Ivanov Jackson Johnson Kaplan Kowalski Larsen López Martin Mensah Miller Müller Murphy
		Nakamura Nguyen Novak O'Brien Okafor Patel Petrov Quinn Rahman Reyes Rossi Schmidt Silva Singh Smith Tanaka Taylor Walker Wilson Young`)
	streets = strings.Fields("Alder Birch Canal Cedar Chapel Church Elm Foundry Harbor Highland Juniper Lakeview Maple Meadow Mill Orchard Prospect River Spring Willow")
	areas   = strings.Fields("202 206 212 213 303 305 312 404 415 503 512 602 612 617 702 713 801 808 901 919")
)

type person struct{ first, last, born, street, postcode, email, area, line string }

func pick(from []string) string { return from[random.IntN(len(from))] }

func chance(percent int) bool { return random.IntN(100) < percent }

func day(year, years int) string {
	return time.Date(year, time.January, 1+random.IntN(365*years), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// move gives a person a new home, and one of the phone numbers that are kept for fiction.
func (p *person) move() {
	p.street, p.postcode = fmt.Sprintf("%d %s Street", 1+random.IntN(900), pick(streets)), fmt.Sprint(10_000+random.IntN(80_000))
	p.area, p.line = pick(areas), fmt.Sprintf("01%02d", random.IntN(100))
}

func (p *person) newEmail() {
	p.email = fmt.Sprintf("%c%s%d@example.%s", p.first[0], p.last[:1], random.IntN(100_000), pick([]string{"com", "org", "net"}))
}

// next invents a person, who may live with the one before.
func next(p person) person {
	if p.last == "" || !chance(15) {
		p.last = pick(lasts)
		p.move()
	}
	p.first, p.born = pick(firsts), day(1945, 60)
	p.newEmail()
	return p
}

// again returns a person as another record has them.
func again(p person) person {
	if chance(12) {
		p.move()
	}
	if chance(25) {
		p.newEmail()
	}
	for _, field := range []*string{&p.first, &p.last, &p.street} {
		if letters := []rune(*field); chance(15) {
			at := 1 + random.IntN(len(letters)-1)
			*field = string(letters[:at]) + string(letters[at+1:])
		}
	}
	for _, field := range []*string{&p.born, &p.email, &p.line} {
		if chance(12) {
			*field = ""
		}
	}
	return p
}

func (p person) phone(format string) string {
	if p.line == "" {
		return pick([]string{"", "n/a"})
	}
	return fmt.Sprintf(format, p.area, p.line)
}

func main() {
	crm, shop := []string{"id,first,last,born,street,postcode,email,phone,updated"}, []string{"account,name,address_html,postcode,email,phone,updated"}
	var p person
	for range people {
		p = next(p)
		for r, more := p, true; more; r, more = again(p), chance(15) {
			crm = append(crm, fmt.Sprintf("%d,%s,%s,%s,%s,%s,%s,%s,%s", 1000+len(crm), r.first, strings.ToUpper(r.last), r.born,
				r.street, r.postcode, r.email, r.phone("(%s) 555-%s"), day(2022, 4)))
		}
		for chance(35) {
			r := again(p)
			shop = append(shop, fmt.Sprintf("%d,%s  %s,<p>%s</p>,%s,%s,%s,%s", 5000+len(shop), strings.ToLower(r.first), r.last,
				strings.Replace(r.street, " ", "&nbsp;", 1), r.postcode, strings.ToLower(r.email), r.phone("+1%s555%s"), day(2025, 2)))
		}
	}
	for name, lines := range map[string][]string{"in/crm.csv": crm, "in/shop.csv": shop} {
		if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
