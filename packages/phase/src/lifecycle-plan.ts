/** An entry of `UISceneConfigurations`. Class names are as written, so a Swift one is `Module.Class`. */
export interface SceneConfiguration {
  readonly role: string;
  readonly name?: string;
  readonly sceneClass?: string;
  readonly delegateClass?: string;
  readonly storyboard?: string;
}

/** What `Info.plist` tells `UIApplicationMain`, with device-specific keys resolved. */
export interface AppPlan {
  readonly principalClass?: string;
  readonly mainStoryboard?: string;
  readonly mainNib?: string;
  /** Absent when there is no `UIApplicationSceneManifest`. */
  readonly scenes?: readonly SceneConfiguration[];
}

export interface LifecyclePlan {
  /** Absent unless the target is a UIKit app. */
  readonly app?: AppPlan;
}
