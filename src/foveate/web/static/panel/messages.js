// What there is to tell the user, as a function of the page's state.

import { server } from "../state/api.js";

const error = (text, more) => ({ kind: "error", text, ...more });
const note = (text, more) => ({ kind: "note", text, ...more });
const counted = (pictures) =>
  pictures.length === 1 ? pictures[0].name : `${pictures.length} pictures`;

/**
 * `actions` are what the notices' buttons do. The list is stacked upwards from the Save button, so
 * the first is always in view, and does not move under a finger when later ones come and go.
 */
export function noticesFor({ album, preview, saver, storage, wish, view }, actions) {
  const { refusals, removals, arrivals, current } = album;
  const removed = removals.at(-1)?.map(([, picture]) => picture);
  return [
    removed &&
      note(`Removed ${counted(removed)}.`, {
        action: ["Undo", actions.undo],
        dismiss: actions.dismissRemovals,
      }),
    server.isDown &&
      error("No answer from the server. Start “foveate serve” again, and the page will carry on."),
    saver.report && { ...saver.report, dismiss: actions.dismissReport },
    ...(current ? aboutPicture(preview, wish, view, actions) : []),
    refusals.length && error("Not added:", { details: refusals, dismiss: actions.dismissRefusals }),
    storage.hasFailed &&
      album.pictures.length &&
      note("This browser cannot keep your work, so reloading the page would lose it."),
    arrivals.length && note(`Adding ${counted(arrivals)}…`),
  ].filter(Boolean);
}

function aboutPicture({ picture, outline, failure, findings }, wish, view, actions) {
  const isStill = picture.frames === 1;
  const notes = [...(outline?.notes ?? []), ...(findings.notes ?? [])];
  if (view === "subject") {
    if (!isStill) notes.push("it has several frames, and only a still picture can be painted on");
    else if (picture.strokes.length >= server.choices.most_strokes) {
      const most = server.choices.most_strokes;
      notes.push(`it has ${most} strokes, the most that it can; undo some to paint more`);
    }
    if (findings.found === false) {
      notes.push(`no subject found${isStill ? "; paint on one with Keep" : " in its first frame"}`);
    }
  }
  let action = null;
  if (failure?.lacksSubject) action = isStill && ["Paint one", actions.paint];
  else if (failure?.status !== 422) action = ["Try again", actions.retry];
  return [
    failure && error(picture.blame(failure), { action }),
    wish.lack && note(wish.lack),
    ...notes.map((message) => note(picture.blame({ message }))),
  ];
}
