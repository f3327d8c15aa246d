AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Deskmate, a team of named AI Agents in Slack.

Parameters:
  AlarmEmail:
    Description: Where alarms are sent. AWS first mails it a link to confirm.
    Type: String
    AllowedPattern: ^([^\s@]+@[^\s@]+)?$
    ConstraintDescription: must be empty, or an email address
    Default: ""
  ModelProvider:
    Description: Reach Claude through Anthropic's API with a key, or through Bedrock with IAM.
    Type: String
    AllowedValues: [anthropic, bedrock]
    Default: anthropic
  BedrockRouting:
    Description: With Bedrock, where a request may be run. A geography must include this region.
    Type: String
    AllowedValues: [global, us, eu, apac, au, jp]
    Default: global
  WelcomeOnJoin:
    Description: Post a welcome notice when the app is added to a channel.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
  UnassignedHint:
    Description: Send a private hint when a message does not single out one Agent.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
  ProgressiveStreaming:
    Description: Show a reply while it is being written.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
  SemanticActivityStatus:
    Description: Say in the status line what the Agent is doing.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
  PublicUrl:
    Description: The origin for links and avatars, if you put your own domain before the API.
    Type: String
    AllowedPattern: ^(https://[^\s/]+/?)?$
    ConstraintDescription: must be empty, or an origin such as https://deskmate.example.com
    Default: ""
  MaxConcurrentTurns:
    Description: How many conversations are answered at once. The rest wait in the queue.
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 100
  LogRetentionDays:
    Description: How long logs are kept. They hold no message text.
    Type: Number
    AllowedValues: [7, 14, 30, 90, 180, 365]
    Default: 30
  SnapStart:
    Description: Start turns from a snapshot, for quicker cold starts at about $4 a month.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  CreateDashboard:
    Description: An account's first three CloudWatch dashboards are free, and others $3 a month.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  UsesBedrock: !Equals [!Ref ModelProvider, bedrock]
  UsesSnapStart: !Equals [!Ref SnapStart, "true"]
  HasDashboard: !Equals [!Ref CreateDashboard, "true"]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: app.handler
    # Lambda gives CPU in proportion to memory, and a cold start is all CPU.
    MemorySize: 1024
    LoggingConfig:
      LogGroup: !Ref Logs
    Layers:
      - !Ref AppLayer
      - !Ref SmallLayer
    Environment:
      Variables:
        DESKMATE_TABLE: !Ref Table
        SLACK_TAG_WELCOME_ON_JOIN: !Ref WelcomeOnJoin
        SLACK_TAG_UNASSIGNED_HINT: !Ref UnassignedHint
        SLACK_TAG_PROGRESSIVE_STREAMING: !Ref ProgressiveStreaming
        SLACK_TAG_SEMANTIC_ACTIVITY_STATUS: !Ref SemanticActivityStatus
        SLACK_TAG_PUBLIC_URL: !Ref PublicUrl

Resources:
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      # For each route. Slack sends a workspace's events at under ten a second on average.
      DefaultRouteSettings:
        ThrottlingRateLimit: 100
        ThrottlingBurstLimit: 200

  Ingress:
    Type: AWS::Serverless::Function
    Properties:
      Description: Acknowledges Slack's events, stores them and routes them.
      CodeUri: functions/ingress
      MemorySize: 1769 # one whole CPU, for Slack's three-second limit
      Timeout: 29
      # The refresher admits whatever a lazy call loses, so a late retry has nothing to add.
      EventInvokeConfig:
        MaximumEventAgeInSeconds: 120
        MaximumRetryAttempts: 0
      Environment:
        Variables:
          DESKMATE_QUEUE_URL: !Ref Queue
          DESKMATE_SLACK_SECRET: !Ref SlackSecret
      Events:
        Slack:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: /slack/events}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:BatchWriteItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/open"]
            - Effect: Allow
              Action: [sqs:SendMessage]
              Resource: !GetAtt Queue.Arn
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource: !Ref SlackSecret

  # Apart from the function, whose role cannot name it without a circular dependency.
  IngressSelfInvoke:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: !Ref IngressRole
      PolicyName: SelfInvoke
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [lambda:InvokeFunction]
            Resource: !GetAtt Ingress.Arn

  Turn:
    Type: AWS::Serverless::Function
    Metadata:
      cfn-lint: {config: {ignore_checks: [W2530]}} # TurnSnapshot publishes the version
    Properties:
      Description: Runs the model for one conversation and delivers the reply.
      CodeUri: functions/turn
      Timeout: 900
      Layers: [!Ref LargeLayer]
      # No restore hook is needed: starting up opens no connection and reads no secret.
      SnapStart:
        ApplyOn: !If [UsesSnapStart, PublishedVersions, None]
      Environment:
        Variables:
          DESKMATE_QUEUE_URL: !Ref Queue
          DESKMATE_SLACK_SECRET: !Ref SlackSecret
          DESKMATE_MODEL_SECRET: !Ref ModelSecret
          DESKMATE_BEDROCK_ROUTING: !If [UsesBedrock, !Ref BedrockRouting, ""]
          DESKMATE_SECRET_PREFIX: !Sub ${AWS::StackName}/connections/
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:BatchWriteItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/open"]
            # No SendMessage: Lambda cuts a chain that feeds its own queue.
            - Effect: Allow
              Action:
                - sqs:ChangeMessageVisibility
                - sqs:DeleteMessage
                - sqs:GetQueueAttributes
                - sqs:ReceiveMessage
              Resource: !GetAtt Queue.Arn
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource:
                - !Ref SlackSecret
                - !Ref ModelSecret
                - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/connections/*

  TurnBedrock:
    Type: AWS::IAM::RolePolicy
    Condition: UsesBedrock
    Properties:
      RoleName: !Ref TurnRole
      PolicyName: Bedrock
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [bedrock:InvokeModelWithResponseStream]
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${BedrockRouting}.anthropic.claude-*
              # A call that names no project is also checked against the account's default one.
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default
          # A profile runs the model in whichever of its regions has room.
          - Effect: Allow
            Action: [bedrock:InvokeModelWithResponseStream]
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/anthropic.claude-*
              - !Sub arn:${AWS::Partition}:bedrock:::foundation-model/anthropic.claude-*
            Condition:
              ArnLike:
                bedrock:InferenceProfileArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${BedrockRouting}.anthropic.claude-*

  # SAM's AutoPublishAlias misses a changed parameter, and would go on running the old snapshot.
  # A new description replaces this version, so it lists all that a deploy can change.
  TurnSnapshot:
    Type: AWS::Lambda::Version
    Condition: UsesSnapStart
    Properties:
      FunctionName: !Ref Turn
      Description: !Join
        - " "
        - - !Select [7, !Split [":", !Ref AppLayer]]
          - !Select [7, !Split [":", !Ref SmallLayer]]
          - !Select [7, !Split [":", !Ref LargeLayer]]
          - !If [UsesBedrock, !Ref BedrockRouting, anthropic]
          - !Ref WelcomeOnJoin
          - !Ref UnassignedHint
          - !Ref ProgressiveStreaming
          - !Ref SemanticActivityStatus
          - !Ref PublicUrl

  # SAM's own SQS event would let the function read every queue in the account.
  TurnTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !If [UsesSnapStart, !Ref TurnSnapshot, !Ref Turn]
      EventSourceArn: !GetAtt Queue.Arn
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig:
        MaximumConcurrency: !Ref MaxConcurrentTurns

  Refresher:
    Type: AWS::Serverless::Function
    Properties:
      Description: Keeps status lines alive and recovers lost work.
      CodeUri: functions/refresher
      MemorySize: 512
      Timeout: 55
      Layers: [!Ref LargeLayer] # it closes dead turns with the turn's own code
      # The next tick is the retry.
      EventInvokeConfig:
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      Environment:
        Variables:
          DESKMATE_QUEUE_URL: !Ref Queue
          DESKMATE_SLACK_SECRET: !Ref SlackSecret
      Events:
        Tick:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-tick
            ScheduleExpression: rate(1 minute)
            RetryPolicy: {MaximumRetryAttempts: 0}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:BatchWriteItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:UpdateItem
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource:
                - !GetAtt Table.Arn
                - !Sub ${Table.Arn}/index/open
                - !Sub ${Table.Arn}/index/due
            - Effect: Allow
              Action: [sqs:SendMessage]
              Resource: !GetAtt Queue.Arn
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource: !Ref SlackSecret

  Admin:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves avatars and the Admin pages.
      CodeUri: functions/admin
      Timeout: 29
      Layers: [!Ref LargeLayer]
      Environment:
        Variables:
          DESKMATE_SLACK_SECRET: !Ref SlackSecret
          DESKMATE_SECRET_PREFIX: !Sub ${AWS::StackName}/connections/
      Events:
        Avatars:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/avatars/{proxy+}"}
        Home:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: /admin}
        Pages:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/admin/{proxy+}"}
      Policies:
        - Statement:
            - Effect: Allow
              Action:
                - dynamodb:BatchGetItem
                - dynamodb:DeleteItem
                - dynamodb:PutItem
                - dynamodb:Query
              Resource: !GetAtt Table.Arn
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource: !Ref SlackSecret
            - Effect: Allow
              Action:
                - secretsmanager:CreateSecret
                - secretsmanager:DeleteSecret
                - secretsmanager:DescribeSecret
                - secretsmanager:GetSecretValue
                - secretsmanager:PutSecretValue
                - secretsmanager:RestoreSecret
              Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/connections/*

  AppLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-app
      Description: Deskmate's own code.
      ContentUri: layers
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  SmallLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-small
      Description: The libraries that every function needs.
      ContentUri: layers
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  LargeLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-large
      Description: The libraries for the model, files and pages.
      ContentUri: layers
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: open, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
        - {AttributeName: due_at, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      LocalSecondaryIndexes:
        - IndexName: open
          KeySchema:
            - {AttributeName: pk, KeyType: HASH}
            - {AttributeName: open, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: due, KeyType: HASH}
            - {AttributeName: due_at, KeyType: RANGE}
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [kind]}

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      # Lambda refuses less than the turn's timeout. A turn shortens it as soon as it starts.
      VisibilityTimeout: 900
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 5

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600 # 14 days, the most that SQS allows

  # `deskmate setup` fills both secrets. Changing SecretString here would overwrite them.
  SlackSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The Slack app's bot token, signing secret, client id and client secret.
      SecretString: "{}"

  ModelSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The Anthropic API key.
      SecretString: "{}"

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref Alarms
      Protocol: email
      Endpoint: !Ref AlarmEmail

  # Each metric that an alarm reads costs $0.10 a month. docs/operations.md has the runbook.
  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A turn failed five times. Run `deskmate doctor`, then `deskmate redrive`.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: ignore # SQS stops reporting on a queue that nothing touches
      AlarmActions: [!Ref Alarms]

  OldestMessageAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Turns are waiting. Check MaxConcurrentTurns and the account's Lambda quota.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1200 # a message also ages while its turn runs
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Requests or turns are failing. Run `deskmate doctor`, and read the logs.
      Metrics:
        - {Id: errors, Label: Errors, Expression: SUM(METRICS())}
        - Id: faults
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 900, Metric: {Namespace: Deskmate, MetricName: Faults}}
        - Id: requests
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 900
            Metric:
              Namespace: AWS/ApiGateway
              MetricName: 5xx
              Dimensions: [{Name: ApiId, Value: !Ref Api}]
        - Id: ticks
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 900
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Ref Refresher}]
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  AppRateLimitedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Slack is dropping the app's events. Remove it from busy channels.
      Namespace: Deskmate
      MetricName: AppRateLimited
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DisconnectedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Slack revoked the app's token. Reinstall the app, and run `deskmate setup`.
      Namespace: Deskmate
      MetricName: Disconnected
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 2, "properties": {"alarms": [
            "${DeadLettersAlarm.Arn}", "${OldestMessageAlarm.Arn}",
            "${ErrorsAlarm.Arn}", "${AppRateLimitedAlarm.Arn}", "${DisconnectedAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Turns", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["Deskmate", "TurnsAnswered"],
              ["Deskmate", "TurnsFailed"],
              ["Deskmate", "TurnsStopped"],
              ["Deskmate", "TurnsWithheld"]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["Deskmate", "Faults"],
              ["Deskmate", "RepliesUndeliverable"],
              ["Deskmate", "AppRateLimited"],
              ["Deskmate", "Disconnected"],
              ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Recovery", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["Deskmate", "EntriesRecovered"],
              ["Deskmate", "TurnsRevived"],
              ["Deskmate", "TurnsGivenUp"]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Queue", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${Queue.QueueName}"],
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadLetterQueue.QueueName}"],
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Turn}"]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Duration, p95", "region": "${AWS::Region}", "stat": "p95", "metrics": [
              ["AWS/Lambda", "Duration", "FunctionName", "${Ingress}"],
              ["AWS/Lambda", "Duration", "FunctionName", "${Turn}"]]}},
          {"type": "metric", "width": 8, "properties": {
            "title": "Crashes and throttles", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${Ingress}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${Turn}"],
              ["AWS/Lambda", "Errors", "FunctionName", "${Refresher}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${Ingress}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${Turn}"],
              ["AWS/Lambda", "Throttles", "FunctionName", "${Refresher}"]]}}
        ]}

Outputs:
  ApiUrl:
    Description: The origin that Slack sends events to.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  TableName:
    Value: !Ref Table
  QueueUrl:
    Value: !Ref Queue
  DeadLetterQueueUrl:
    Value: !Ref DeadLetterQueue
  SlackSecretArn:
    Value: !Ref SlackSecret
  ModelSecretArn:
    Value: !Ref ModelSecret
  SecretPrefix:
    Description: How the names of the connections' secrets begin.
    Value: !Sub ${AWS::StackName}/connections/
  LogGroupName:
    Value: !Ref Logs
