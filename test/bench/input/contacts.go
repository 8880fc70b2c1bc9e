package input

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"
)

const contactSeed = 11

// contact is one record of a person. Some people share a surname, an address and a phone.
type contact struct {
	person                                                  int
	first, last, born, street, town, postcode, email, phone string
}

// writeContacts writes records of which about a third repeat a person, with mistakes and gaps.
// The column person holds the truth, for judging a linkage.
func writeContacts(folder string, rows int) error {
	const header = "id,first,last,born,street,town,postcode,email,phone,person"
	random := seeded(contactSeed)
	people := population{random: random, firsts: words(random, 3000), lasts: words(random, 40_000), streets: words(random, 8000), towns: words(random, 900)}
	var contacts []contact
	for person := people.next(contact{}); len(contacts) < rows; person = people.next(person) {
		contacts = append(contacts, person)
		for random.IntN(3) == 0 {
			contacts = append(contacts, people.again(person))
		}
	}
	random.Shuffle(rows, func(i, j int) { contacts[i], contacts[j] = contacts[j], contacts[i] })
	return writeRows(filepath.Join(folder, "contacts.csv"), header, rows, func(line []byte, row int) []byte {
		c := contacts[row]
		return fmt.Appendf(line, "%d,%s,%s,%s,%s,%s,%s,%s,%s,%d", row+1, c.first, c.last, c.born, c.street, c.town, c.postcode, c.email, c.phone, c.person)
	})
}

type population struct {
	random                        *rand.Rand
	firsts, lasts, streets, towns []string
}

// common draws from a list whose first words are hundreds of times as likely as its last.
func (p population) common(list []string) string {
	return list[skewed(p.random, skewed(p.random, len(list))+1)]
}

// next invents a person, who may live with the one before.
func (p population) next(before contact) contact {
	c := before
	if c.person++; c.person == 1 || p.random.IntN(8) != 0 {
		c.last = p.common(p.lasts)
		p.move(&c)
	}
	c.first, c.born = p.common(p.firsts), p.birthday()
	c.email = p.email(c)
	return c
}

func (p population) birthday() string {
	return time.Date(1940, time.January, 1+p.random.IntN(65*365), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (p population) email(c contact) string {
	return strings.ToLower(fmt.Sprintf("%s.%s%d@%s.example", c.first, c.last, p.random.IntN(100), pick(p.random, p.towns[:6])))
}

func (p population) move(c *contact) {
	town := skewed(p.random, len(p.towns))
	c.street, c.town = fmt.Sprintf("%d %s Road", 1+skewed(p.random, 300), p.common(p.streets)), p.towns[town]
	c.postcode, c.phone = fmt.Sprintf("%03d%02d", town+100, p.random.IntN(100)), fmt.Sprint(2_000_000_000+p.random.Int64N(7_000_000_000))
}

// again returns another record of a person.
func (p population) again(c contact) contact {
	chance := func(percent int) bool { return p.random.IntN(100) < percent }
	if chance(12) {
		p.move(&c)
	}
	if chance(4) {
		c.last = p.common(p.lasts)
	}
	if chance(20) {
		c.email = p.email(c)
	}
	if chance(3) {
		c.born = p.birthday()
	} else if chance(5) {
		c.born = c.born[:3] + fmt.Sprint(p.random.IntN(10)) + strings.Replace(c.born[4:], "02-29", "02-28", 1)
	}
	for _, field := range []*string{&c.first, &c.last, &c.street, &c.postcode, &c.email, &c.phone} {
		if chance(12) {
			*field = p.mistype(*field)
		}
	}
	for _, field := range []*string{&c.first, &c.born, &c.street, &c.postcode, &c.email, &c.phone} {
		if chance(8) {
			*field = ""
		}
	}
	return c
}

// mistype drops, doubles or swaps a character.
func (p population) mistype(text string) string {
	at := p.random.IntN(len(text) - 1)
	return text[:at] + pick(p.random, []string{text[at+1 : at+2], text[at:at+1] + text[at:at+2], text[at+1:at+2] + text[at:at+1]}) + text[at+2:]
}
