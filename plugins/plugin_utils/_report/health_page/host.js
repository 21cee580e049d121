// The panel that says all about one host. details.py has the shape of the data.

const { hosts, groups, shared, actions } = pageData;
const TIME_UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

function lookUp(places = []) {
  return places.map((place) => shared[place]);
}

function actionTag(action) {
  return actions[action] && element("span.tag", actions[action]);
}

function pairList(pairs) {
  return element("dl.pairs", pairs.flatMap(([name, text]) => [element("dt", name), element("dd", text)]));
}

function part(title, ...content) {
  const present = content.flat().filter(Boolean);
  return present.length > 0 && element("section.part", element("h3", title), present);
}

function entry(sign, title, ...content) {
  return element("div.finding", element(`i.sign.${sign}`), element("p.entry-title", title), ...content);
}

/** One that does not count towards the verdict gets neither its colour nor its action. */
function findingEntry([verdict, action, check, code, component, message, evidence, note], counts) {
  const isNotice = verdict === "healthy";
  return entry(
    counts && !isNotice ? verdict : "remark",
    [element("b", check === "sweep" ? code : `${check}: ${code}`), counts && actionTag(action)],
    element("p.quiet", [isNotice ? "notice" : verdict, component !== "node" && component].filter(Boolean).join(" · ")),
    element("p", message),
    note && element("p.quiet", note),
    evidence && element("pre", evidence),
  );
}

function findingEntries(places, counts = false) {
  return lookUp(places).map((finding) => findingEntry(finding, counts));
}

function uncheckedEntry([cause, checks]) {
  const title = element("b", `${counted(checks.length, "check")} could not run`);
  return entry("unknown", title, element("p", cause), element("p.quiet", checks.join(", ")));
}

function differenceEntry([fact, majority, agreeing], facts) {
  const pairs = [["This host", facts.get(fact)], [counted(agreeing, "like host"), majority]];
  return entry("differs", element("b", fact), pairList(pairs));
}

function checkLists(host) {
  const [ran, notApplicable, skipped] = lookUp(shared[host.checks]);
  const list = (items, words, content) =>
    items.length > 0 && element("details", element("summary", `${items.length} ${words}`), content);
  return [
    list(ran, "ran", element("p.quiet", ran.join(", "))),
    list(notApplicable, "did not apply", pairList(lookUp(notApplicable))),
    list(skipped, "skipped by the settings", element("p.quiet", skipped.join(", "))),
  ];
}

function whenChecked(age, source) {
  const [unit, seconds] = TIME_UNITS.find(([, length]) => age >= 2 * length) ?? [];
  if (source === "checked" || !unit) return "Checked at the time of this report";
  return `Checked ${counted(Math.floor(age / seconds), unit)} before this report`;
}

function hostHeader(host, close) {
  const [profile, source] = shared[host.origin];
  const place = [host.rack && `Rack ${host.rack}`, "unit" in host && `U${host.unit}`, profile];
  const button = element("button", "Close");
  button.addEventListener("click", close);
  const history = element("a", "Its repairs");
  history.href = `${document.querySelector('.pages [href$="repair.html"]').getAttribute("href")}#${encodeURIComponent(host.name)}`;
  const heading = element(
    "div",
    element("h2", host.name),
    element("p.standing", element(`i.sign.${host.verdict}`), element("b", host.verdict), actionTag(host.action)),
    element("p.quiet", place.filter(Boolean).join(" · ")),
    "age" in host && element("p.quiet", whenChecked(host.age, source)),
    element("p.quiet", history),
  );
  return element("header", heading, button);
}

function hostPanel(host, close) {
  const facts = new Map(lookUp(host.facts));
  const lastWord = `The host last said that it was ${host.lastVerdict}. That no longer counts.`;
  return [
    hostHeader(host, close),
    part("Findings", findingEntries(host.findings, true), host.leftOut && element("p.quiet", `and ${host.leftOut} more`)),
    part("Not checked", lookUp(host.unchecked).map(uncheckedEntry)),
    part("Last report, out of date", host.lastVerdict && element("p", lastWord), findingEntries(host.lastFindings)),
    part("Silenced", findingEntries(host.silenced)),
    part("Acknowledged", findingEntries(host.acknowledged)),
    part("Differs from like hosts", lookUp(host.differences).map((difference) => differenceEntry(difference, facts))),
    part(host.lastVerdict ? "Facts, as last reported" : "Facts", facts.size > 0 && pairList([...facts])),
    part("Checks", checkLists(host)),
  ].filter(Boolean);
}
