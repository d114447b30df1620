package tmuxctl

import (
	"encoding"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// column ties a tmux format variable to the field that receives it.
type column struct {
	variable string
	into     any
}

// record is a struct that tmux can print as one line.
type record[T any] interface {
	*T
	columns() []column
}

// recordTag starts each record, since a plain process also prints what hooks say.
const recordTag = "=\t"

// formatOf returns the quoted format that prints a T. Control characters in
// free text become "?", so that a name can hold neither separator.
func formatOf[T any, P record[T]]() string {
	var fields []string
	for _, c := range P(new(T)).columns() {
		if _, isText := c.into.(*string); isText {
			fields = append(fields, "#{s/[\001-\037]/?/:"+c.variable+"}")
		} else {
			fields = append(fields, "#{"+c.variable+"}")
		}
	}
	return Quote(recordTag + strings.Join(fields, "\t"))
}

func parseAll[T any, P record[T]](lines []string) ([]T, error) {
	records := make([]T, 0, len(lines))
	for _, line := range lines {
		line, isRecord := strings.CutPrefix(line, recordTag)
		if !isRecord {
			continue
		}
		records = append(records, *new(T))
		columns := P(&records[len(records)-1]).columns()
		fields := strings.Split(line, "\t")
		if len(fields) != len(columns) {
			return nil, fmt.Errorf("tmux printed %d fields where %d were asked for", len(fields), len(columns))
		}
		for j, c := range columns {
			if err := parseField(fields[j], c.into); err != nil {
				return nil, fmt.Errorf("tmux's %s: %w", c.variable, err)
			}
		}
	}
	return records, nil
}

func parseOne[T any, P record[T]](lines []string) (T, error) {
	records, err := parseAll[T, P](lines)
	if err == nil && len(records) != 1 {
		err = fmt.Errorf("tmux printed %d records where one was asked for", len(records))
	}
	if err != nil {
		return *new(T), err
	}
	return records[0], nil
}

// parseField leaves the zero value for a variable that this tmux lacks.
func parseField(text string, into any) (err error) {
	if text == "" {
		return nil
	}
	switch into := into.(type) {
	case *string:
		*into = text
	case *bool:
		*into = text != "0"
	case *int:
		*into, err = strconv.Atoi(text)
	case *[]int:
		*into, err = parseList[int](text)
	case *[]WindowID:
		*into, err = parseList[WindowID](text)
	case *time.Time:
		var seconds int64
		seconds, err = strconv.ParseInt(text, 10, 64)
		*into = time.Unix(seconds, 0).UTC()
	case encoding.TextUnmarshaler:
		err = into.UnmarshalText([]byte(text))
	default:
		panic(fmt.Sprintf("tmuxctl: no parser for %T", into))
	}
	return err
}

func parseList[T any](text string) ([]T, error) {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	list := make([]T, len(items))
	for i, item := range items {
		if err := parseField(item, &list[i]); err != nil {
			return nil, err
		}
	}
	return list, nil
}
