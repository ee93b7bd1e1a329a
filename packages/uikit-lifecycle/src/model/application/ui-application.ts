import {
  type Address,
  assume,
  block,
  bool,
  type ClassModel,
  cgRect,
  double,
  foundation,
  type Guest,
  type GuestTask,
  guestState,
  id,
  long,
  method,
  none,
  objcRuntime,
  type Rect,
  sel,
  sizeT,
} from "@premain/phase/guest";
import { rect } from "../graphics/geometry.ts";
import { animatedSetters, makeWith } from "../support/accessors.ts";
import { ask, constant, isKind, noEffect, raiseInconsistency, tell } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import {
  copied,
  each,
  flag,
  integer,
  type Properties,
  properties,
  readOnly,
  storedObject,
  weak,
} from "../support/properties.ts";
import { allWindows, windows } from "../views/window-state.ts";
import { ApplicationState, running, sharedApplication } from "./application-state.ts";
import { device, orientation } from "./device.ts";
import { contentSizeCategoryGetter } from "./ui-device.ts";
import { findResponder } from "./ui-responder.ts";

/** About how long iOS lets an app run on after it enters the background. */
const BACKGROUND_SECONDS = 30;

export const application: Properties<{
  delegate: Address;
  statusBarStyle: number;
  isStatusBarHidden: boolean;
  applicationIconBadgeNumber: number;
  applicationSupportsShakeToEdit: boolean;
  shortcutItems: Address;
}> = properties({
  delegate: weak(),
  statusBarStyle: integer(),
  isStatusBarHidden: flag(),
  applicationIconBadgeNumber: integer(),
  applicationSupportsShakeToEdit: flag(true),
  shortcutItems: copied(),
  ...each("isIdleTimerDisabled isNetworkActivityIndicatorVisible", flag()),
});

const backgroundTasks = guestState(() => ({ begun: 0 }));
const beginTask = (guest: Guest): number => ++backgroundTasks(guest).begun;

export function statusBarFrame(guest: Guest): Rect {
  return rect(0, 0, device(guest).screen.width, device(guest).statusBarHeight);
}

function* canOpen(guest: Guest, url: Address): GuestTask<boolean> {
  assume(
    guest,
    "No other app is taken to be installed: only http, https, mailto, sms and tel URLs can be opened.",
  );
  return /^(https?|mailto|sms|tel)$/i.test(yield* foundation(guest).textOf(yield* ask(guest, url, "scheme")));
}

const connectedScenes = (guest: Guest): Address[] => [running(guest).scene].filter(Boolean);
const settings = properties({ types: readOnly(integer()), categories: readOnly(copied()) });

const uiApplication = modelClass("UIApplication", "UIResponder", {
  properties: application,
  methods: () => ({
    "+sharedApplication": method([], id, sharedApplication),
    "-init": method([], id, function* (guest, self) {
      if (sharedApplication(guest) !== 0)
        yield* raiseInconsistency(guest, "There can only be one UIApplication instance.");
      running(guest).application = objcRuntime(guest).makeImmortal(self);
      return self;
    }),
    "-nextResponder": method([], id, (guest, self) =>
      isKind(guest, application.delegate(guest, self), "UIResponder") ? application.delegate(guest, self) : 0,
    ),
    "-applicationState": method([], long, (guest) => running(guest).state),
    "-windows": method([], id, (guest) => foundation(guest).array(allWindows(guest))),
    "-keyWindow": method([], id, (guest) => windows(guest).key()),
    "-connectedScenes": method([], id, (guest) => foundation(guest).set(connectedScenes(guest))),
    "-openSessions": method([], id, (guest) =>
      foundation(guest).set(connectedScenes(guest).map((scene) => storedObject(guest, scene, "session"))),
    ),
    "-sendAction:to:from:forEvent:": method(
      [sel, id, id, id],
      bool,
      function* (guest, _self, action, target, sender, event) {
        const selector = objcRuntime(guest).selectorName(action);
        const receiver =
          target || (yield* findResponder(guest, running(guest).firstResponder() || sender, selector));
        yield* tell(guest, receiver, selector, sender, event);
        return receiver !== 0;
      },
    ),

    "-statusBarFrame": method([], cgRect, statusBarFrame),
    "-statusBarOrientation": method([], long, orientation),
    "-statusBarOrientationAnimationDuration": constant(double, 0.3),
    ...animatedSetters(application, "statusBarStyle isStatusBarHidden"),
    "-setStatusBarHidden:withAnimation:": method([bool, long], none, application.isStatusBarHidden.set),
    "-preferredContentSizeCategory": contentSizeCategoryGetter,
    "-userInterfaceLayoutDirection": constant(long, 0),
    "-backgroundRefreshStatus": constant(long, 2),
    "-isProtectedDataAvailable": constant(bool, true),
    ...each(
      "-supportsMultipleScenes -isRegisteredForRemoteNotifications -isIgnoringInteractionEvents",
      constant(bool, false),
    ),

    "-beginBackgroundTaskWithExpirationHandler:": method([block], sizeT, beginTask),
    "-beginBackgroundTaskWithName:expirationHandler:": method([id, block], sizeT, beginTask),
    "-endBackgroundTask:": noEffect(sizeT),
    "-backgroundTimeRemaining": method([], double, (guest) =>
      running(guest).state === ApplicationState.background ? BACKGROUND_SECONDS : Number.MAX_VALUE,
    ),
    "-canOpenURL:": method([id], bool, (guest, _self, url) => canOpen(guest, url)),

    // Requests to other processes. Their answers come after the launch, if at all.
    ...each(
      "-registerForRemoteNotifications -unregisterForRemoteNotifications -cancelAllLocalNotifications -beginReceivingRemoteControlEvents -endReceivingRemoteControlEvents -beginIgnoringInteractionEvents -endIgnoringInteractionEvents",
      noEffect(),
    ),
    "-registerUserNotificationSettings:": noEffect(id),
    "-registerForRemoteNotificationTypes:": noEffect(sizeT),
    "-setMinimumBackgroundFetchInterval:": noEffect(double),
  }),
});

export const applicationClasses: readonly ClassModel[] = [
  uiApplication,
  modelClass("UIUserNotificationSettings", "NSObject", {
    properties: settings,
    methods: () => ({
      "+settingsForTypes:categories:": makeWith(settings, "types", "categories"),
    }),
  }),
];
