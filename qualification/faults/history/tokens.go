package history

import (
	"regexp"
	"strconv"
)

var tokenText = regexp.MustCompile(`<(\d{1,18})>`)

// Tokens returns the whole tokens in text.
func Tokens(text string) (tokens []Token) {
	for _, match := range tokenText.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseInt(match[1], 10, 64)
		tokens = append(tokens, Token(number))
	}
	return tokens
}

// arrivals holds each token's place among those that its pane read.
type arrivals map[Token]int

func (h *History) checkTokens() verdict {
	arrived, v := h.readPanes()
	for _, attachment := range h.Attachments {
		v = append(v, attachment.check(arrived)...)
	}
	for _, send := range h.Sends {
		if _, did := arrived[send.Token]; send.Answer != Ambiguous && did != (send.Answer == Done) {
			v.add(AnswersAreTrue, "%s for %s was answered %q, and arrived: %t", send.Token, send.Pane, send.Answer, did)
		}
	}
	return v
}

func (h *History) readPanes() (arrived arrivals, v verdict) {
	meantFor := map[Token]string{}
	for _, attachment := range h.Attachments {
		for _, token := range attachment.Typed {
			meantFor[token] = attachment.Pane
		}
	}
	for _, send := range h.Sends {
		meantFor[send.Token] = send.Pane
	}

	arrived = arrivals{}
	for _, pane := range h.Panes {
		if rest := tokenText.ReplaceAllString(pane.Received, ""); rest != "" {
			v.add(OnlyWhatWasTyped, "%s read %.80q", pane.Name, rest)
		}
		for place, token := range Tokens(pane.Received) {
			if _, again := arrived[token]; meantFor[token] != pane.Name {
				v.add(OnlyWhatWasTyped, "%s read %s", pane.Name, token)
			} else if again {
				v.add(AtMostOnce, "%s read %s again", pane.Name, token)
			} else {
				arrived[token] = place
			}
		}
	}
	return arrived, v
}

// check requires that what arrived is a prefix of what was typed, and all of it unless a break was told.
func (a Attachment) check(arrived arrivals) (v verdict) {
	var missing []Token
	last := -1
	for _, token := range a.Typed {
		place, did := arrived[token]
		if !did {
			missing = append(missing, token)
			continue
		}
		if len(missing) > 0 {
			v.add(LossIsTold, "%s read %s, but not the %d before it from %s on", a.Pane, token, len(missing), missing[0])
		}
		if place < last {
			v.add(InOrder, "%s read %s before a token that was typed earlier", a.Pane, token)
		}
		missing, last = nil, place
	}
	if len(missing) > 0 && a.Told == "" {
		v.add(LossIsTold, "%s never read the %d from %s on, and the client was not told", a.Pane, len(missing), missing[0])
	}
	return v
}
