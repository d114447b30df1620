import { type Command, tabCommands } from "../../state/commands";
import type { Tab } from "../../state/tab";
import { Icon, type IconName } from "../../ui/icons";
import { Menu } from "../../ui/menu";
import { Shortcut } from "../../ui/shortcut";

const ICONS: Record<string, IconName> = { split_right: "splitRight", split_down: "splitDown", zoom: "zoom" };

/** Runs a command with the keyboard back in the terminal, where a stray Space or Enter cannot repeat it. */
export function runIn(tab: Tab, command: Command): void {
  tab.focusActivePane();
  command.run();
}

export function VerbButton({ tab, command, icon }: { tab: Tab; command: Command; icon: IconName }) {
  const keys = tab.keyTable.describe(command.action);
  return (
    <button
      type="button"
      class="button quiet small icon-only"
      aria-label={command.title}
      title={keys ? `${command.title} (${keys})` : command.title}
      onClick={() => runIn(tab, command)}
    >
      <Icon name={icon} />
    </button>
  );
}

/** The verbs that are used all day. */
export function VerbButtons({ tab }: { tab: Tab }) {
  return (
    <div class="verbs">
      {tabCommands(tab)
        .flat()
        .map((command) => {
          const icon = ICONS[command.action ?? ""];
          return icon && <VerbButton key={icon} tab={tab} command={command} icon={icon} />;
        })}
    </div>
  );
}

export function TabMenu({ tab }: { tab: Tab }) {
  return (
    <Menu label="Session menu" quiet>
      {tabCommands(tab).map((group) => (
        <div key={group[0]?.title} class="menu-group">
          {group.map((command) => (
            <button
              key={command.title}
              type="button"
              class={command.dangerous ? "destructive" : undefined}
              onClick={() => runIn(tab, command)}
            >
              {command.title}
              <Shortcut keys={command.keys ?? tab.keyTable.describe(command.action)} />
            </button>
          ))}
        </div>
      ))}
    </Menu>
  );
}

/** Shows that the prefix awaits its key. */
export function PrefixMark({ tab }: { tab: Tab }) {
  const armed = tab.keyTable.armed.value;
  return (
    <span class="prefix-mark" role="status">
      {armed && <kbd>{armed.name}</kbd>}
    </span>
  );
}
