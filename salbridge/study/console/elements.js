// All text reaches the page through these, so none of it can become markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child));
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A child is built again only when its item has changed: a button that is replaced in mid-click loses the click.
export function fill(parent, items, build) {
  items.forEach((item, index) => {
    const key = JSON.stringify(item), old = parent.children[index];
    if (old?.key === key) return;
    const child = Object.assign(build(item), { key });
    if (old) old.replaceWith(child);
    else parent.append(child);
  });
  while (parent.children.length > items.length) parent.lastChild.remove();
}
